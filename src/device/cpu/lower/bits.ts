// Logic, shifts and bit fields.
import type { Instruction } from '../ptx/instruction.js';
import { UnsupportedPtx } from '../ptx/types.js';
import type { Register, Width } from './code.js';
import type { Context, Lowerer, Lowerers } from './context.js';
import { readExtended, signOf } from './integer.js';

const word = (instruction: Instruction, index: number, code: Context) => code.read(instruction.operand(index), 'u32');

const lowBits = (count: Register, width: Width, code: Context) =>
  code.not(code.shiftLeft(code.constant(width, -1), count));

const logic: Lowerer = (instruction, code) => {
  const [a, b] = code.sources(instruction);
  code.result(instruction, code.binary(instruction.opcode, a, b));
};

const countBits: Lowerer = (instruction, code) => {
  const [a] = code.sources(instruction);
  code.result(instruction, code.compute(`${instruction.opcode}.${a.width}`, 32, [a]));
};

/** A count of bits, which `.wrap` takes modulo 32 and `.clamp` limits to 32. */
function limited(count: Register, mode: 'wrap' | 'clamp', code: Context): Register {
  return mode === 'wrap' ? code.and(count, 31) : code.binary('min', count, 32, 'u');
}

/** Emits the boolean function of `inputs` that a `lop3` truth table describes, by splitting on the first input. */
function fromTable(table: number, inputs: Register[], code: Context): Register {
  const [first, ...rest] = inputs;
  if (!first) return code.constant(32, table ? -1 : 0);
  const rows = 2 ** rest.length;
  const [ifClear, ifSet] = [table & (2 ** rows - 1), table >> rows];
  const clear = fromTable(ifClear, rest, code);
  if (ifClear === ifSet) return clear;
  const difference = fromTable(ifClear ^ ifSet, rest, code);
  const flips = difference.value === undefined ? code.and(first, difference) : first;
  return clear.value === 0n ? flips : code.xor(clear, flips);
}

/** For each mode of `prmt`, the selectors that the low two bits of its last operand choose from. */
const permutations = {
  f4e: 0x6543_5432_4321_3210n,
  b4e: 0x0123_7012_6701_5670n,
  rc8: 0x3333_2222_1111_0000n,
  ecl: 0x3333_3222_3211_3210n,
  ecr: 0x3210_2210_1110_0000n,
  rc16: 0x3232_1010_3232_1010n,
};

export const bitLowerers: Lowerers = {
  and: logic,
  or: logic,
  xor: logic,
  not: (instruction, code) => code.result(instruction, code.not(code.sources(instruction)[0])),
  cnot: (instruction, code) =>
    code.result(instruction, code.select(code.isZero(readExtended(instruction, 1, code)), 1, 0)),

  shl(instruction, code) {
    const value = code.read(instruction.operand(1), instruction.type());
    code.result(instruction, code.shiftLeft(value, word(instruction, 2, code)));
  },

  shr(instruction, code) {
    const value = readExtended(instruction, 1, code);
    code.result(instruction, code.shiftRight(value, word(instruction, 2, code), signOf(instruction.type())));
  },

  shf(instruction, code) {
    const [low, high, count] = code.sources(instruction);
    const by = limited(count, instruction.expect('wrap', 'clamp'), code);
    const rest = code.sub(32, by);
    const [up, down] = instruction.expect('l', 'r') === 'l' ? [by, rest] : [rest, by];
    code.result(instruction, code.or(code.shiftLeft(high, up), code.shiftRight(low, down)));
  },

  popc: countBits,

  clz: countBits,

  brev(instruction, code) {
    const [a] = code.sources(instruction);
    const reverse = (half: Register) => code.compute('reverse.32', 32, [half]);
    code.result(instruction, a.width === 32 ? reverse(a) : code.join(reverse(code.high(a)), reverse(code.low(a))));
  },

  bfind(instruction, code) {
    const [a] = code.sources(instruction);
    const magnitude = instruction.type().kind === 'signed' ? code.xor(a, code.shiftRight(a, a.width - 1, 's')) : a;
    const zeros = code.compute(`clz.${a.width}`, 32, [magnitude]);
    const found = instruction.take('shiftamt')
      ? code.select(code.isZero(magnitude), -1, zeros)
      : code.sub(a.width - 1, zeros);
    code.result(instruction, found);
  },

  bfe(instruction, code) {
    const sign = signOf(instruction.type());
    const a = code.read(instruction.operand(1), instruction.type());
    const length = code.and(word(instruction, 3, code), 0xff);
    const shifted = code.shiftRight(a, code.and(word(instruction, 2, code), 0xff), sign);
    if (sign === 'u') return code.result(instruction, code.and(shifted, lowBits(length, a.width, code)));
    const spare = code.sub(a.width, code.binary('min', length, a.width, 'u'));
    code.result(instruction, code.shiftRight(code.shiftLeft(shifted, spare), spare, 's'));
  },

  bfi(instruction, code) {
    const field = code.read(instruction.operand(1), instruction.type());
    const base = code.read(instruction.operand(2), instruction.type());
    const position = code.and(word(instruction, 3, code), 0xff);
    const mask = code.shiftLeft(lowBits(code.and(word(instruction, 4, code), 0xff), base.width, code), position);
    code.result(instruction, code.xor(base, code.and(mask, code.xor(base, code.shiftLeft(field, position)))));
  },

  bmsk(instruction, code) {
    const [position, length] = code.sources(instruction);
    const mode = instruction.expect('wrap', 'clamp');
    code.result(
      instruction,
      code.shiftLeft(lowBits(limited(length, mode, code), 32, code), limited(position, mode, code)),
    );
  },

  szext(instruction, code) {
    const [a, length] = code.sources(instruction);
    const spare = code.sub(32, limited(length, instruction.expect('wrap', 'clamp'), code));
    code.result(instruction, code.shiftRight(code.shiftLeft(a, spare), spare, signOf(instruction.type())));
  },

  fns: (instruction, code) => code.result(instruction, code.compute('findnth', 32, code.sources(instruction))),

  prmt(instruction, code) {
    const [a, b, c] = code.sources(instruction);
    const mode = instruction.take('f4e', 'b4e', 'rc8', 'ecl', 'ecr', 'rc16');
    const selectors = mode
      ? code.low(code.shiftRight(code.constant(64, permutations[mode]), code.shiftLeft(code.and(c, 3), 4)))
      : c;
    code.result(instruction, code.compute('permute', 32, [a, b, selectors]));
  },

  lop3(instruction, code) {
    const table = word(instruction, 4, code).value;
    if (table === undefined) throw new UnsupportedPtx();
    code.result(instruction, fromTable(Number(table & 0xffn), code.sources(instruction), code));
  },
};
