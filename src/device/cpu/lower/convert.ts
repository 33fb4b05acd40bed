// `cvt`, between every pair of types.
import { type Instruction, required } from '../ptx/instruction.js';
import { type PtxType, UnsupportedPtx } from '../ptx/types.js';
import { type Rounding, roundings } from './builder.js';
import { type Register, widthOf } from './code.js';
import type { Context, Lowerers } from './context.js';
import { flush, narrowFormat, readFloats, relu, toNarrow, unary } from './float.js';
import { readExtended, signOf } from './integer.js';

function rangeOf({ bits, kind }: PtxType): [bigint, bigint] {
  const count = 1n << BigInt(bits);
  return kind === 'signed' ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

/** Clamps a value of type `from`, already extended to its register's width, to the range of `to`. */
function saturate(value: Register, from: PtxType, to: PtxType, code: Context): Register {
  const [[least, most], [lowest, highest]] = [rangeOf(to), rangeOf(from)];
  const raised = least > lowest ? code.binary('max', value, least, 's') : value;
  return most < highest ? code.binary('min', raised, most, signOf(from)) : raised;
}

function betweenIntegers(instruction: Instruction, to: PtxType, from: PtxType, code: Context): Register {
  const source = readExtended(instruction, 1, code, from);
  const value = instruction.take('sat') ? saturate(source, from, to, code) : source;
  // The destination register may be wider than its type, so extend the result.
  if (to.bits < 32) return code.extend(value, to.bits, to.kind === 'signed');
  return code.extend(value, value.width, from.kind === 'signed', widthOf(to.bits));
}

function toInteger(value: Register, to: PtxType, code: Context): Register {
  const wide = { ...to, bits: Math.max(to.bits, 32) };
  const integer = code.compute(`${signOf(to)}${wide.bits}.from.f${value.width}`, widthOf(wide.bits), [value]);
  const limited = saturate(integer, wide, to, code);
  if (value.width === 32 || to.bits >= 32 || to.kind === 'signed') return limited;
  return code.select(code.test('unordered.f', value, value), 2 ** (to.bits - 1), limited);
}

function fromInteger(value: Register, from: PtxType, to: PtxType, rounding: Rounding | undefined, code: Context) {
  // 16-bit results go through a double, which is exact for every integer within a half's range.
  const width = to.name === 'f32' ? 32 : 64;
  const convert = () => code.compute(`f${width}.from.${signOf(from)}${value.width}`, width, [value]);
  return width === 64 && value.width === 32 ? convert() : code.rounding(rounding, convert);
}

/** From single or double precision to any floating type, or one element of a pair. */
function toFloat(value: Register, to: PtxType, rounding: Rounding | undefined, code: Context): Register {
  const format = narrowFormat(to);
  if (format)
    return toNarrow(value.width === 64 ? code.compute('odd.from.f64', 32, [value]) : value, format, code, rounding);
  if (value.width === to.bits) return value;
  return code.rounding(rounding, () => code.compute(`${to.name}.from.f${value.width}`, widthOf(to.bits), [value]));
}

/** Rounds to tf32: ten bits of fraction, with ties away from zero. */
function toTf32(value: Register, code: Context): Register {
  const finite = code.test('less.u', code.and(value, 0x7fffffff), 0x7f800000);
  return code.and(code.select(finite, code.add(value, 0x1000), value), ~0x1fff);
}

/** Gives a NaN the bits that a GPU does: between f16 and f64 it keeps sign and payload, and with `.ftz` loses both. */
function convertNaN(value: Register, source: Register, types: string, flushes: boolean, code: Context): Register {
  if (types === 'f16.f64') {
    const high = code.high(source);
    const sign = code.and(code.shiftRight(high, 16), 0x8000);
    const nan = code.or(code.or(sign, 0x7e00), code.and(code.shiftRight(high, 10), 0x3ff));
    return code.select(code.test('unordered.f', source, source), nan, value);
  }
  if (types !== 'f64.f16' && !(types === 'f64.f32' && flushes)) return value;
  const high = code.or(code.shiftLeft(code.and(source, 0x8000), 16), code.shiftLeft(code.and(source, 0x3ff), 10));
  const nan = flushes ? 0x7fffffffe0000000n : code.join(0, code.or(high, 0x7ff80000));
  return code.select(code.test('unordered.f', value, value), nan, value);
}

function withFloats(instruction: Instruction, to: PtxType, from: PtxType, code: Context): Register {
  const rounding = instruction.take(...roundings);
  const whole = instruction.take('rni', 'rzi', 'rmi', 'rpi');
  const [flushes, saturates, hasRelu] = ['ftz', 'sat', 'relu'].map((name) => Boolean(instruction.take(name)));

  const convert = (index: number) => {
    const source =
      from.kind === 'float'
        ? code.read(instruction.operand(index), from)
        : readExtended(instruction, index, code, from);
    let value =
      from.kind === 'float'
        ? required(readFloats(source, from, Boolean(flushes) && from.name === 'f32', code)[0])
        : fromInteger(source, from, to, rounding, code);
    if (whole && (whole !== 'rzi' || to.kind === 'float')) value = unary(whole, value, code);
    if (to.kind !== 'float') return toInteger(value, to, code);
    if (saturates) value = unary('saturate', value, code);
    if (hasRelu) value = relu(value, code);
    value = toFloat(value, to, rounding, code);
    if (from.kind === 'float') value = convertNaN(value, source, `${to.name}.${from.name}`, Boolean(flushes), code);
    return flushes && to.name === 'f32' ? flush(value, to, code) : value;
  };
  return to.name.endsWith('x2') ? code.pack([convert(2), convert(1)], 16) : convert(1);
}

export const convertLowerers: Lowerers = {
  cvt(instruction, code) {
    const [to, from] = [instruction.type(0), instruction.type(1)];
    if (from.name.endsWith('x2')) throw new UnsupportedPtx();
    if (to.name === 'tf32') {
      instruction.expect('rna');
      return code.result(instruction, toTf32(code.read(instruction.operand(1), from), code));
    }
    const convert = to.kind === 'float' || from.kind === 'float' ? withFloats : betweenIntegers;
    code.result(instruction, convert(instruction, to, from, code), to.kind === 'signed');
  },
};
