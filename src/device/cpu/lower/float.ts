// Floating-point arithmetic. The 16-bit formats are computed in single precision, which rounds them correctly.
import { type Instruction, required } from '../ptx/instruction.js';
import { literalBits, type PtxType, typeNamed } from '../ptx/types.js';
import { type Rounding, roundings } from './builder.js';
import type { Register, Width } from './code.js';
import type { Context, Lowerer, Lowerers } from './context.js';

/** `f16` or `bf16`, for those types and their pairs. */
export const narrowFormat = (type: PtxType) => /^b?f16/.exec(type.name)?.[0];

export function floatConstant(value: number, width: Width, code: Context): Register {
  return code.constant(width, literalBits(String(value), typeNamed(`f${width}`)));
}

const signBit = (width: number) => 1n << BigInt(width - 1);

export const unary = (name: string, a: Register, code: Context) => code.compute(`${name}.f${a.width}`, a.width, [a]);

/** Subnormals become zeros of the same sign. */
export function flush(value: Register, type: PtxType, code: Context): Register {
  if (type.name === 'f32') return unary('flush', value, code);
  const exponent = type.name === 'f64' ? 0x7ffn << 52n : narrowFormat(type) === 'f16' ? 0x7c00 : 0x7f80;
  return code.select(
    code.isZero(code.and(value, exponent)),
    code.and(value, signBit(narrowFormat(type) ? 16 : 64)),
    value,
  );
}

export function toNarrow(value: Register, format: string, code: Context, rounding: Rounding = 'rn'): Register {
  return code.compute(`${format}.from.f32`, 32, [value], { mode: roundings.indexOf(rounding) });
}

/** An operand's elements (two for a pair), in single or double precision. */
export function readFloats(packed: Register, type: PtxType, flushes: boolean, code: Context): Register[] {
  const format = narrowFormat(type);
  const parts = type.name.endsWith('x2') ? [packed, code.unpack(packed, 16, 1)] : [packed];
  return parts
    .map((part) => (flushes ? flush(part, type, code) : part))
    .map((part) => (format ? code.compute(`f32.from.${format}`, 32, [part]) : part));
}

/** `.relu`: negative numbers become +0, and a NaN stays. */
export function relu(value: Register, code: Context): Register {
  return code.select(code.test('atmost.f', value, 0), 0, value);
}

/** The f32 opcodes whose `.ftz` form the executor has, which flushes both operands and result. */
const flushingOperations: Record<string, string | undefined> = {
  mul: 'mul.ftz',
  div: 'div.ftz',
  fma: 'fma.ftz',
  mad: 'fma.ftz',
};

/** Flushes to zero a value that, rounded to 11 bits of precision, is below the smallest normal half. */
function flushTinyHalf(value: Register, code: Context): Register {
  const tiny = code.test('less.u', code.and(value, 0x7fffffff), floatConstant(2 ** -14 - 2 ** -26, 32, code));
  return code.select(tiny, code.and(value, signBit(32)), value);
}

type Calculation = (operands: [Register, Register, Register], instruction: Instruction, code: Context) => Register;

/** Applies a calculation to each element, with the modifiers that all arithmetic shares. */
function elementwise(makeCalculation: (instruction: Instruction) => Calculation): Lowerer {
  return (instruction, code) => {
    const type = instruction.type();
    const format = narrowFormat(type);
    const calculate = makeCalculation(instruction);
    const [flushes, saturates, hasRelu] = ['ftz', 'sat', 'relu'].map((name) => Boolean(instruction.take(name)));
    const rounding = instruction.take(...roundings);
    const flushing = flushes && type.name === 'f32' ? flushingOperations[instruction.opcode] : undefined;
    const operands = instruction.operands
      .slice(1)
      .map((operand) => readFloats(code.read(operand, type), type, Boolean(flushes) && !flushing, code));

    const results = required(operands[0]).map((a, i) => {
      const [b = a, c = a] = operands.slice(1).map((elements) => elements[i]);
      let result = code.rounding(rounding, () =>
        flushing ? code.compute(flushing, 32, [a, b, c]) : calculate([a, b, c], instruction, code),
      );
      if (saturates) result = unary('saturate', result, code);
      if (hasRelu) result = relu(result, code);
      if (flushes && format === 'f16') result = flushTinyHalf(result, code);
      if (format) result = toNarrow(result, format, code);
      return flushes && !flushing ? flush(result, type, code) : result;
    });
    code.result(instruction, results.length > 1 ? code.pack(results, 16) : required(results[0]));
  };
}

const simply = (calculation: Calculation) => elementwise(() => calculation);

/**
 * Lowers an opcode that may be `.approx`. Results are correctly rounded, or nearly, where a GPU's are a few ulp off.
 */
function approximable(calculation: Calculation): Lowerer {
  return elementwise((instruction) => {
    const approximate = instruction.take('approx', 'full');
    // rcp and rsqrt.approx.ftz.f64 use only the upper 32 bits, and the maths library's refinements rely on that.
    const coarse = approximate && instruction.type().name === 'f64' && instruction.has('ftz');
    if (!coarse) return calculation;
    return ([a], _, code) => {
      const cut = code.and(a, -1n << 32n);
      return code.and(calculation([cut, cut, cut], instruction, code), -1n << 32n);
    };
  });
}

const arithmetic: Calculation = ([a, b], { opcode }, code) => code.binary(opcode, a, b, 'f');
const unaryArithmetic: Calculation = ([a], { opcode }, code) => unary(opcode, a, code);
const reciprocal = (a: Register, code: Context) => code.binary('div', floatConstant(1, a.width, code), a, 'f');

const multiplyAdd = simply((operands, instruction, code) => {
  const { width } = operands[0];
  return code.compute(narrowFormat(instruction.type()) ? 'fma.odd' : `fma.f${width}`, width, operands);
});

const minMax = elementwise((instruction) => {
  const keepsNaN = instruction.take('NaN');
  return ([a, b], { opcode }, code) => {
    const chosen = code.binary(opcode, a, b, 'f');
    return keepsNaN ? code.select(code.test('unordered.f', a, b), 0x7fffffff, chosen) : chosen;
  };
});

const tests = ['finite', 'infinite', 'number', 'notanumber', 'normal', 'subnormal'] as const;

export const floatLowerers: Lowerers = {
  add: simply(arithmetic),
  sub: simply(arithmetic),
  mul: simply(arithmetic),
  fma: multiplyAdd,
  mad: multiplyAdd,
  min: minMax,
  max: minMax,
  neg: simply(unaryArithmetic),
  abs: simply(unaryArithmetic),
  div: approximable(arithmetic),
  rcp: approximable(([a], _, code) => reciprocal(a, code)),
  rsqrt: approximable(([a], _, code) => reciprocal(unary('sqrt', a, code), code)),
  sqrt: approximable(unaryArithmetic),
  sin: approximable(unaryArithmetic),
  cos: approximable(unaryArithmetic),
  lg2: approximable(unaryArithmetic),
  ex2: approximable(unaryArithmetic),
  tanh: approximable(unaryArithmetic),

  copysign(instruction, code) {
    const [sign, magnitude] = code.sources(instruction);
    const bit = signBit(sign.width);
    code.result(instruction, code.or(code.and(sign, bit), code.and(magnitude, bit - 1n)));
  },

  testp(instruction, code) {
    const [a] = code.sources(instruction);
    const magnitude = code.and(a, signBit(a.width) - 1n);
    const smallestNormal = 1n << (a.width === 32 ? 23n : 52n);
    const infinity = signBit(a.width) - smallestNormal;
    const below = (bound: bigint, inverted = false) => code.test('less.u', magnitude, bound, inverted);
    const subnormal = () => code.and(below(smallestNormal), code.isNotZero(magnitude));
    const outcomes = {
      finite: () => below(infinity),
      infinite: () => code.test('equal.', magnitude, infinity),
      number: () => below(infinity + 1n),
      notanumber: () => below(infinity + 1n, true),
      // Zero counts as normal.
      normal: () => code.xor(below(infinity), subnormal()),
      subnormal,
    };
    code.result(instruction, outcomes[instruction.expect(...tests)]());
  },
};
