// Writes two programs: one that tries every instruction form, and one of random kernels. They are the same on every
// run, since their output on a GPU is recorded.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { allForms, type Form } from './forms.js';

const program = (kernels: { body: string; threads: number; names: string[] }[]) =>
  [
    readFileSync(new URL('support.h', import.meta.url), 'utf8'),
    ...kernels.map(
      ({ body }, n) =>
        `__global__ void kernel${n}(const u64* __restrict__ values, u64* __restrict__ results) {\n` +
        `int i = blockIdx.x * blockDim.x + threadIdx.x;\n${body}\n}`,
    ),
    'int main() { runAll({',
    ...kernels.map(
      ({ threads, names }, n) => `{kernel${n}, ${threads}, {${names.map((name) => `"${name}"`).join()}}},`,
    ),
    '}); }\n',
  ].join('\n');

function tryForm({ text, kinds }: Form, row: number): string {
  const [result, ...operands] = kinds.map((kind, i) => {
    const [type, constraint] = /16$/.test(kind) ? ['u16', 'h'] : /64$/.test(kind) ? ['u64', 'l'] : ['u32', 'r'];
    return { type, constraint, input: `"${constraint}"(${type}(operand(values, ${kind}, ${i - 1}, i)))` };
  });
  const inputs = operands.map(({ input }) => input).join();
  return `{ ${result?.type} r; asm("${text}" : "=${result?.constraint}"(r) : ${inputs}); results[${row} * kCases + i] = r; }`;
}

export function instructionProgram(): string {
  const perKernel = 40;
  const groups = Array.from({ length: Math.ceil(allForms.length / perKernel) }, (_, n) =>
    allForms.slice(n * perKernel, (n + 1) * perKernel),
  );
  return program(
    groups.map((group) => ({
      body: group.map(tryForm).join('\n'),
      threads: 128,
      names: group.map(({ name }) => name),
    })),
  );
}

/** Arithmetic under branches and loops that diverge by lane and by warp, with exchanges wherever all threads meet. */
function randomKernel(seed: number) {
  let drawn = 0;
  const below = (count: number) => createHash('md5').update(`${seed} ${drawn++}`).digest().readUInt32LE() % count;
  const pick = <T>(...choices: T[]) => choices[below(choices.length)] as T;
  const either = (...choices: (() => string)[]) => pick(...choices)();
  const threads = pick(32, 48, 96, 256, 384);
  const [word, wide, real] = [() => `a${below(4)}`, () => `w${below(2)}`, () => `x${below(2)}`];
  const rounded = () => pick('rn', 'rn', 'rz', 'ru', 'rd');

  const integer = (depth: number): string => {
    if (depth === 0) return either(word, word, word, () => pick('i', 'threadIdx.x', `${below(300)}u`));
    const part = () => integer(depth - 1);
    return either(
      () => `u32(${part()} ${pick('+', '+', '-', '*', '^', '|')} u32(${part()}))`,
      () => `(u32(${part()}) ${pick('<<', '>>')} ${pick(`${below(32)}`, `(${part()} & 31)`)})`,
      () => `(u32(${part()}) ${pick('/', '%')} (u32(${part()}) | 1))`,
      () => `u32(${pick('min', 'max', '__mulhi', '__hadd', '__mul24')}(int(${part()}), int(${part()})))`,
      () => `u32(${pick('short', 'char', 'u16', '__popc', '__brev', '__ffs')}(${part()}))`,
      () => `u32(${wide()} >> ${below(64)})`,
      () => `u32(__float2int_${rounded()}(${real()}))`,
      () => `u32(values[${part()} % 5000u])`,
      () => `own[${part()} & 7]`,
      () => `(${condition()} ? u32(${part()}) : u32(${part()}))`,
    );
  };
  const condition = (): string =>
    either(
      () => `${word()} & ${1 << below(8)}`,
      () => `int(${word()}) < int(${word()})`,
      () => `threadIdx.x < ${below(threads)}`,
      () => `(threadIdx.x / 32 + blockIdx.x) % ${2 + below(2)}`,
      () => `${real()} > ${real()}`,
    );

  /** `together` while every thread of the block is sure to get here. */
  const statement = (depth: number, together: boolean): string => {
    const block = (still: boolean) =>
      `{\n${Array.from({ length: 1 + below(3) }, () => statement(depth - 1, still)).join('\n')}\n}`;
    const loop = (turns: string) => `for (u32 k${depth} = 0, end = ${turns}; k${depth} < end; k${depth}++)`;
    const plain = [
      () => `${word()} += ${integer(2)};`,
      () => `${word()} ^= ${integer(1)};`,
      () => `${wide()} = ${wide()} * ${pick(wide(), '3')} + int(${integer(1)});`,
      () => `${real()} = __fmaf_${rounded()}(${real()}, 0.37f, __int2float_${rounded()}(${word()} % 4099));`,
      () => `${real()} = __double2float_${rounded()}(__ddiv_${rounded()}(${real()}, ${word()} % 7 + 1.5));`,
      () => `own[${word()} & 7] = ${integer(1)};`,
      () => `${word()} += helper(${word()}, ${word()} & 3);`,
    ];
    const nested = [
      () => `if (${condition()}) ${block(false)}${pick('', ` else ${block(false)}`)}`,
      () =>
        `${loop(pick(`${word()} & 3`, 'threadIdx.x / 32 % 3'))} { ${block(false)} if (${condition()}) ${pick('break', 'continue')}; a0++; }`,
      () => `${loop('blockIdx.x % 3 + 1')} ${block(together)}`,
    ];
    const exchanges = [
      () =>
        `tile[threadIdx.x] = ${word()}; __syncthreads(); ${word()} += tile[${integer(1)} % blockDim.x]; __syncthreads();`,
      () => `${word()} += __shfl_sync(lanes, ${word()}, ${word()} & 15, ${pick(16, 32)});`,
      () => `${word()} ^= __shfl_xor_sync(lanes, ${word()}, ${1 + below(15)});`,
      () =>
        `{ bool in = ${condition()}; u32 some = __ballot_sync(lanes, in); if (in) ${word()} += __reduce_add_sync(some, ${word()}); }`,
      () => `${word()} += __syncthreads_count(${condition()});`,
    ];
    return either(...plain, ...(depth ? [...nested, ...nested] : []), ...(together ? exchanges : []));
  };

  const body = [
    `__shared__ u32 tile[${threads}];`,
    'u32 lanes = __ballot_sync(blockDim.x - threadIdx.x / 32 * 32 < 32 ? 0xffff : ~0u, true), own[8] = {1, 2, 3};',
    ...[0, 1, 2, 3].map((n) => `u32 a${n} = operand(values, i32, ${n}, i);`),
    ...[0, 1].map((n) => `u64 w${n} = operand(values, i64, ${n}, i); float x${n} = short(a${n});`),
    ...Array.from({ length: 10 }, () => statement(3, true)),
    `if (${condition()} && a1 % 8 == 0) return;`,
    'results[i] = (w0 ^ w1 * 3) + a0 + a1 * 5 + a2 * 7 + a3 * 11 + own[a0 & 7] + __float_as_uint(x0) * 13 + __float_as_uint(x1);',
  ];
  return { body: body.join('\n'), threads, names: [`seed-${seed}`] };
}

export function kernelProgram(count: number): string {
  // Not recursive: an H200 got a few threads wrong where a barrier followed recursion to differing depths.
  const helper =
    '__device__ __noinline__ unsigned helper(unsigned a, unsigned n) { while (n) a = a * 3 ^ a >> n--; return a; }';
  return `${helper}\n${program(Array.from({ length: count }, (_, n) => randomKernel(n + 1)))}`;
}
