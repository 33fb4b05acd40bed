// Instruction forms, each with the kinds of its result and operands. See `Kind` in support.h.
type Kind = 'i16' | 'i32' | 'i64' | 'f16' | 'bf16' | 'f16x2' | 'bf16x2' | 'f32' | 'f64' | 'count';

export interface Form {
  name: string;
  /** Inline PTX, in which %0 is the result. */
  text: string;
  kinds: Kind[];
}

const kindOf = (type: string) => (/^[bsu]\d/.test(type) ? `i${Math.max(16, Number(type.slice(1)))}` : type) as Kind;

/** `a{b,c}` stands for `ab` and `ac`. */
function expand(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{(.*?)\}(.*)$/.exec(pattern) ?? [];
  return choices === undefined ? [pattern] : choices.split(',').flatMap((choice) => expand(before + choice + after));
}

/** In `signature`, T is the last type in the name, and S the one before it. */
function forms(
  patterns: string,
  signature: string,
  wrap = (name: string, list: string) => `${name} %0, ${list};`,
): Form[] {
  return patterns
    .split(' ')
    .flatMap(expand)
    .map((name) => {
      const [S, T] = name.split('.').slice(-2);
      const kinds = signature.split(' ').map((word) => kindOf({ S, T }[word] ?? word));
      const list = kinds.slice(1).map((_, i) => `%${i + 1}`);
      return { name, text: wrap(name, list.join(', ')), kinds };
    });
}

const predicate = (name: string, list: string) => `{.reg .pred p; ${name} p, ${list}; selp.b32 %0, 1, 0, p;}`;
/** The carry comes in from a sum of the operands, and goes out into the result. */
const withCarry = (name: string, list: string) => {
  const bits = name.slice(-2);
  const first = name.startsWith('sub') ? 'sub' : 'add';
  return `{.reg .b${bits} t; ${first}.cc.u${bits} t, %2, %1; ${name} t, ${list}; ${first}c.u${bits} %0, t, t;}`;
};

const integers = '{s,u}{16,32,64}';
const everyInteger = '{s,u}{8,16,32,64}';
const directions = '{rn,rz,rm,rp}';
const floatTests = '{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}';

const integerForms = [
  ...forms(`{add,sub,mul.lo,mul.hi,div,rem,min,max}.${integers} {add,sub}.sat.s32 mul24.{lo,hi}.{s,u}32`, 'T T T'),
  ...forms(`{mad.lo,mad.hi,sad}.${integers} mad24.{lo,hi}.{s,u}32 {mad,mad24}.hi.sat.s32`, 'T T T T'),
  ...forms('{addc,subc}.cc.u{32,64}', 'T T T', withCarry),
  ...forms('madc.{lo,hi}.cc.u{32,64}', 'T T T T', withCarry),
  ...forms('mul.wide.{s,u}16', 'i32 T T'),
  ...forms('mul.wide.{s,u}32', 'i64 T T'),
  ...forms('mad.wide.{s,u}32', 'i64 T T i64'),
  ...forms('{neg,abs}.s{16,32,64} {not,cnot}.b{16,32,64} brev.b{32,64}', 'T T'),
  ...forms('{and,or,xor}.b{16,32,64}', 'T T T'),
  ...forms(`shl.b{16,32,64} shr.${integers} szext.{clamp,wrap}.{s,u}32`, 'T T count'),
  ...forms('shf.{l,r}.{clamp,wrap}.b32', 'T T T count'),
  ...forms('{popc,clz}.b{32,64} bfind{,.shiftamt}.{s,u}{32,64}', 'i32 T'),
  ...forms('bfe.{s,u}{32,64}', 'T T count count'),
  ...forms('bfi.b{32,64}', 'T T T count count'),
  ...forms('bmsk.{clamp,wrap}.b32', 'T count count'),
  ...forms('prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16} {dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32', 'i32 i32 i32 i32'),
  ...forms('vabsdiff{2,4}.{u32.u32.u32,s32.s32.s32}{,.sat,.add}', 'i32 i32 i32 i32'),
  ...forms('lop3.b32', 'T T T T', (name, list) => `${name} %0, ${list}, 0x6b;`),
  ...forms(`setp.{eq,ne,lt,le,gt,ge}.${integers}`, 'i32 T T', predicate),
  ...forms('slct.b32.{s32,f32}', 'S S S T'),
];

const floatForms = [
  ...forms(`{add,sub,mul,div}.${directions}{.f32,.ftz.f32,.f64} {add,mul}.rn.sat.f32`, 'T T T'),
  ...forms('{min,max}{.f32,.ftz.f32,.NaN.f32,.f64} copysign.f{32,64}', 'T T T'),
  ...forms(`fma.${directions}{.f32,.ftz.f32,.sat.f32,.f64}`, 'T T T T'),
  ...forms(`{sqrt,rcp}.${directions}{.f32,.ftz.f32,.f64} {neg,abs}{.f32,.ftz.f32,.f64}`, 'T T'),
  ...forms('{add,sub,mul}.rn{,.ftz,.sat}.f16{,x2} {min,max}{,.NaN}.{f16,bf16}{,x2}', 'T T T'),
  ...forms('fma.rn{,.ftz,.sat,.relu}.f16{,x2} fma.rn{,.relu}.bf16{,x2}', 'T T T T'),
  ...forms('{neg,abs}.{f16,bf16}{,x2}', 'T T'),
  ...forms(`setp.${floatTests}.{f16,f32,ftz.f32,f64}`, 'i32 T T', predicate),
  ...forms('set.{lt,neu}.{u32.f32,f32.f64,f16.f16,f16x2.f16x2,u32.f16x2}', 'S T T'),
  ...forms('testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64}', 'i32 T', predicate),
];

const conversions = [
  ...forms(
    `cvt.${everyInteger}.${everyInteger} cvt.sat.{s8,u8,s16,u16}.{s,u}{32,64} cvt.sat.{u32.s32,s32.u64,u64.s64}`,
    'S T',
  ),
  ...forms(`cvt.${directions}i.${everyInteger}.f{16,32,64} cvt.rpi.ftz.s32.f32`, 'S T'),
  ...forms(`cvt.${directions}.f{16,32,64}.${integers}`, 'S T'),
  ...forms(`cvt.${directions}i.{f16.f16,f32.f32,ftz.f32.f32,f64.f64} cvt.sat.{f32.f32,f64.f64}`, 'S T'),
  ...forms(`cvt.${directions}.{f16.f32,f16.f64,f32.f64,ftz.f32.f64} cvt.{rn,rz}{,.relu}.bf16.f32`, 'S T'),
  ...forms('cvt.{f32.f16,f64.f16,f64.f32,ftz.f64.f32,f32.bf16}', 'S T'),
  ...forms('cvt.{rn,rz}{,.relu}.{f16x2,bf16x2}.f32', 'S T T'),
  ...forms('cvt.rna.tf32.f32', 'i32 T'),
];

const everyLane = (name: string, list: string) => `${name} %0, ${list}, -1;`;
const vote = (name: string) =>
  `{.reg .pred p; setp.lt.u32 p, %1, 68; ${name} ${name.endsWith('b32') ? '%0, p, -1;' : 'p, p, -1; selp.b32 %0, 1, 0, p;'}}`;

const warpForms = [
  ...forms('shfl.sync.{up,down,bfly,idx}.b32', 'T T count i32', everyLane),
  ...forms('redux.sync.{add.s32,min.s32,min.u32,max.s32,max.u32,and.b32,or.b32,xor.b32}', 'T T', everyLane),
  ...forms('match.{any,all}.sync.b{32,64}', 'i32 T', everyLane),
  ...forms('vote.sync.{ballot.b32,any.pred,all.pred,uni.pred}', 'i32 count', vote),
];

export const allForms = [...integerForms, ...floatForms, ...conversions, ...warpForms];
