// Comparisons and selections.
import { type Instruction, required } from '../ptx/instruction.js';
import { type PtxType, typeNamed } from '../ptx/types.js';
import type { Register } from './code.js';
import type { Context, Lowerers } from './context.js';
import { floatConstant, narrowFormat, readFloats } from './float.js';
import { readExtended, signOf } from './integer.js';

/** Maps each PTX comparison to one of the executor's few, with operands perhaps swapped and result perhaps inverted. */
type Comparisons = Record<string, [test: string, swapped: boolean, inverted: boolean]>;

const integerComparisons: Comparisons = {
  eq: ['equal', false, false],
  ne: ['equal', false, true],
  lt: ['less', false, false],
  lo: ['less', false, false],
  gt: ['less', true, false],
  hi: ['less', true, false],
  ge: ['less', false, true],
  hs: ['less', false, true],
  le: ['less', true, true],
  ls: ['less', true, true],
};

const floatComparisons: Comparisons = {
  eq: ['equal', false, false],
  neu: ['equal', false, true],
  ne: ['differs', false, false],
  equ: ['differs', false, true],
  lt: ['less', false, false],
  geu: ['less', false, true],
  gt: ['less', true, false],
  leu: ['less', true, true],
  le: ['atmost', false, false],
  gtu: ['atmost', false, true],
  ge: ['atmost', true, false],
  ltu: ['atmost', true, true],
  nan: ['unordered', false, false],
  num: ['unordered', false, true],
};

/** Emits the comparison. Returns one predicate, or two for `f16x2` and `bf16x2`. */
function compare(instruction: Instruction, type: PtxType, code: Context): Register[] {
  const isFloat = type.kind === 'float';
  const comparisons = isFloat ? floatComparisons : integerComparisons;
  const [test, swapped, inverted] = required(comparisons[instruction.expect(...Object.keys(comparisons))]);
  const flushes = Boolean(instruction.take('ftz'));
  const elements = (index: number) =>
    isFloat
      ? readFloats(code.read(instruction.operand(index), type), type, flushes, code)
      : [readExtended(instruction, index, code, type)];
  const name = `${test}.${isFloat ? 'f' : test === 'equal' ? '' : signOf(type)}`;
  const [left, right] = swapped ? [elements(2), elements(1)] : [elements(1), elements(2)];
  return left.map((a, i) => code.test(name, a, required(right[i]), inverted));
}

function combine(instruction: Instruction, outcomes: Register[], code: Context): Register[] {
  const operator = instruction.take('and', 'or', 'xor');
  if (!operator) return outcomes;
  const other = code.read(instruction.operand(3), 'pred');
  return outcomes.map((outcome) => code.binary(operator, outcome, other));
}

function choose(instruction: Instruction, condition: Register, code: Context): void {
  const [a, b] = [1, 2].map((index) => code.read(instruction.operand(index), instruction.type()));
  code.result(instruction, code.select(condition, required(a), required(b)));
}

export const compareLowerers: Lowerers = {
  setp(instruction, code) {
    const targets = instruction.items(0);
    const outcomes = compare(instruction, instruction.type(), code);
    if (outcomes.length < targets.length) outcomes.push(code.not(required(outcomes[0])));
    combine(instruction, outcomes, code).forEach((outcome, i) => code.write(required(targets[i]), outcome));
  },

  set(instruction, code) {
    const type = instruction.type();
    const outcomes = combine(instruction, compare(instruction, instruction.type(1), code), code);
    const format = narrowFormat(type);
    const one = format ? (format === 'f16' ? 0x3c00 : 0x3f80) : type.name === 'f32' ? floatConstant(1, 32, code) : -1;
    const values = outcomes.map((outcome) => code.select(outcome, one, 0));
    code.result(instruction, values.length > 1 ? code.pack(values, 16) : required(values[0]));
  },

  selp: (instruction, code) => choose(instruction, code.read(instruction.operand(3), 'pred'), code),

  slct(instruction, code) {
    const c = code.read(instruction.operand(3), instruction.type(1));
    if (instruction.type(1).kind !== 'float') return choose(instruction, code.test('less.s', c, 0, true), code);
    const [flushed] = readFloats(c, typeNamed('f32'), Boolean(instruction.take('ftz')), code);
    choose(instruction, code.test('atmost.f', code.constant(32, 0), required(flushed)), code);
  },
};
