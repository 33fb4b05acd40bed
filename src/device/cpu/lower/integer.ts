// Integer arithmetic.
import { type Instruction, required } from '../ptx/instruction.js';
import type { PtxType } from '../ptx/types.js';
import { type Register, widthOf } from './code.js';
import type { Context, Lowerer, Lowerers } from './context.js';

export const signOf = (type: PtxType) => (type.kind === 'signed' ? 's' : 'u');

/** Reads an operand, sign- or zero-extended to its register's width, for operations that use the upper bits. */
export function readExtended(instruction: Instruction, index: number, code: Context, type = instruction.type()) {
  const value = code.read(instruction.operand(index), type);
  return code.extend(value, type.bits, type.kind === 'signed', widthOf(type.bits));
}

function clamp(value: Register, least: number | bigint, most: number | bigint, code: Context): Register {
  return code.binary('min', code.binary('max', value, least, 's'), most, 's');
}

function saturatingSum(a: Register, b: Register, subtracts: boolean, code: Context): Register {
  const [wideA, wideB] = [code.extend(a, 32, true, 64), code.extend(b, 32, true, 64)];
  return code.low(clamp(subtracts ? code.sub(wideA, wideB) : code.add(wideA, wideB), -(2 ** 31), 2 ** 31 - 1, code));
}

/** Writes a + b, with the carry flag as `addc`, `subc`, `madc` and `.cc` ask. The flag is the inverse of a borrow. */
function writeSum(instruction: Instruction, a: Register, b: Register, code: Context): void {
  const subtracts = instruction.opcode.startsWith('sub');
  const carriesIn = instruction.opcode.endsWith('c');
  const carriesOut = instruction.take('cc');
  if (instruction.take('sat')) return code.result(instruction, saturatingSum(a, b, subtracts, code));
  if (!carriesIn && !carriesOut) return code.result(instruction, subtracts ? code.sub(a, b) : code.add(a, b));

  const carry = carriesIn ? code.select(code.carry, code.constant(a.width, 1), 0) : Number(subtracts);
  const partial = code.add(a, subtracts ? code.not(b) : b);
  const sum = code.add(partial, carry);
  if (carriesOut) code.assign(code.carry, code.or(code.test('less.u', partial, a), code.test('less.u', sum, partial)));
  code.result(instruction, sum);
}

function product(instruction: Instruction, part: 'lo' | 'hi' | 'wide', code: Context): Register {
  const type = instruction.type();
  if (part === 'lo') return code.mul(code.read(instruction.operand(1), type), code.read(instruction.operand(2), type));
  const [a, b] = [readExtended(instruction, 1, code), readExtended(instruction, 2, code)];
  if (type.bits === 16) return part === 'hi' ? code.shiftRight(code.mul(a, b), 16) : code.mul(a, b);
  if (part === 'hi') return code.binary('mulhigh', a, b, signOf(type));
  return code.compute(`mulwide.${signOf(type)}32`, 64, [a, b]);
}

function product24(instruction: Instruction, code: Context): Register {
  const sign = signOf(instruction.type());
  const factors = code.sources(instruction).slice(0, 2);
  const cut = factors.map((factor) => code.shiftRight(code.shiftLeft(factor, 8), 8, sign));
  const wide = code.compute(`mulwide.${sign}32`, 64, cut);
  return code.low(instruction.expect('lo', 'hi') === 'hi' ? code.shiftRight(wide, 16) : wide);
}

const sum: Lowerer = (instruction, code) => {
  const [a, b] = code.sources(instruction);
  writeSum(instruction, a, b, code);
};

const multiplyAdd: Lowerer = (instruction, code) => {
  const part = instruction.take('lo', 'hi', 'wide') ?? 'lo';
  const { bits } = instruction.type();
  const carries = instruction.opcode === 'madc' || instruction.has('cc');
  if (part === 'lo' && bits <= 32 && !carries)
    return code.result(instruction, code.compute('mad.32', 32, code.sources(instruction)));
  const addend = code.read(instruction.operand(3), `b${part === 'wide' ? 2 * bits : bits}`);
  writeSum(instruction, product(instruction, part, code), addend, code);
};

const ordered: Lowerer = (instruction, code) => {
  const [a, b] = [readExtended(instruction, 1, code), readExtended(instruction, 2, code)];
  code.result(instruction, code.binary(instruction.opcode, a, b, signOf(instruction.type())));
};

/** `dp4a` multiplies four bytes by four bytes, and `dp2a` two halves by two of the bytes. */
const dotProduct: Lowerer = (instruction, code) => {
  const [a, b, c] = code.sources(instruction, 'b32');
  const bits = instruction.opcode === 'dp4a' ? 8 : 16;
  const firstByte = instruction.take('lo', 'hi') === 'hi' ? 2 : 0;
  const element = (packed: Register, size: number, index: number, typeIndex: number) =>
    code.extend(code.unpack(packed, size, index), size, instruction.type(typeIndex).kind === 'signed');
  let total = c;
  for (let i = 0; i < 32 / bits; i++)
    total = code.compute('mad.32', 32, [element(a, bits, i, 0), element(b, 8, firstByte + i, 1), total]);
  code.result(instruction, total);
};

function distance(a: Register, b: Register, sign: 's' | 'u', code: Context): Register {
  return code.sub(code.binary('max', a, b, sign), code.binary('min', a, b, sign));
}

/** `vabsdiff2` and `vabsdiff4`, the only SIMD video instructions that current GPUs have in hardware. */
const packedDistance: Lowerer = (instruction, code) => {
  const [a, b, c] = code.sources(instruction, 'b32');
  const bits = instruction.opcode === 'vabsdiff4' ? 8 : 16;
  const element = (packed: Register, index: number, typeIndex: number) =>
    code.extend(code.unpack(packed, bits, index), bits, instruction.type(typeIndex).kind === 'signed');
  const parts = Array.from({ length: 32 / bits }, (_, i) => distance(element(a, i, 1), element(b, i, 2), 's', code));
  if (instruction.take('add')) return code.result(instruction, parts.reduce(code.add, c));
  const most = 2 ** (instruction.type().kind === 'signed' ? bits - 1 : bits) - 1;
  const limited = instruction.take('sat') ? parts.map((part) => code.binary('min', part, most, 's')) : parts;
  code.result(instruction, code.pack(limited, bits));
};

export const integerLowerers: Lowerers = {
  add: sum,
  addc: sum,
  sub: sum,
  subc: sum,
  mad: multiplyAdd,
  madc: multiplyAdd,
  div: ordered,
  rem: ordered,
  min: ordered,
  max: ordered,
  dp4a: dotProduct,
  dp2a: dotProduct,
  vabsdiff2: packedDistance,
  vabsdiff4: packedDistance,
  mul: (instruction, code) =>
    code.result(instruction, product(instruction, instruction.expect('lo', 'hi', 'wide'), code)),
  mul24: (instruction, code) => code.result(instruction, product24(instruction, code)),
  mad24: (instruction, code) => writeSum(instruction, product24(instruction, code), code.sources(instruction)[2], code),
  neg: (instruction, code) => code.result(instruction, code.sub(0, code.sources(instruction)[0])),
  abs(instruction, code) {
    const a = readExtended(instruction, 1, code);
    code.result(instruction, code.binary('max', a, code.sub(0, a), 's'));
  },
  sad(instruction, code) {
    const [a, b, c] = [1, 2, 3].map((index) => readExtended(instruction, index, code));
    code.result(
      instruction,
      code.add(distance(required(a), required(b), signOf(instruction.type()), code), required(c)),
    );
  },
};
