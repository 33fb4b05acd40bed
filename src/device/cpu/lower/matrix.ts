// Tensor-core instructions: wmma, mma and ldmatrix. See native/cpu-device/operations/matrix.cpp.
import type { Operand } from '../ptx/body.js';
import { type Instruction, required } from '../ptx/instruction.js';
import { type PtxType, typeNamed, UnsupportedPtx } from '../ptx/types.js';
import { type Address, load, readAddress, store, takeSpace } from './address.js';
import { type Register, widthOf } from './code.js';
import type { Context, Lowerers } from './context.js';
import { type Fragment, fragmentOf, type Position, type Role, type Shape } from './fragments.js';
import { laneIndex } from './special.js';
import { shuffle, syncWarp } from './warp.js';

/** In the order of `Element` in native/cpu-device/operations/matrix.cpp. */
const elementTypes = ['f16', 'bf16', 'tf32', 'f32', 'f64', 's8', 'u8', 's32'];

function elementCode(type: PtxType): number {
  const index = elementTypes.indexOf(type.name);
  return required(index < 0 ? undefined : index);
}

const packFields = (fields: number[], bits: bigint) =>
  fields.reduceRight((packed, field) => (packed << bits) | BigInt(field), 0n);

function takeShape(instruction: Instruction): Shape {
  instruction.takeAll(/^(sync|aligned)$/);
  const [m = 0, n = 0, k = 0] =
    required(instruction.takeAll(/^m\d+n\d+/)[0])
      .match(/\d+/g)
      ?.map(Number) ?? [];
  return { m, n, k };
}

/** Emits d = a × b + c. `types` are those of d, a, b and c. */
function multiply(instruction: Instruction, shape: Shape, types: PtxType[], code: Context): void {
  const parts = (['c', 'a', 'b', 'c'] as const).map((role, index) => {
    const type = required(types[index]);
    const fragment = fragmentOf(role, shape, type);
    const flat = ([row, column]: Position) => row * (role === 'a' ? shape.k : shape.n) + column;
    const items = instruction.items(index);
    if (items.length < fragment.origins.length) throw new UnsupportedPtx();
    return fragment.origins.map((origin, i) => ({
      operand: required(items[i]),
      width: widthOf(type.bits),
      mode: elementCode(type) | (index > 0 ? (index - 1) << 8 : 0),
      immediate: packFields([origin, fragment.group, fragment.thread, fragment.step].map(flat), 16n),
    }));
  });
  const [results = [], ...sources] = parts;
  const [accumulator, inputs] = [required(types[0]), required(types[1])];

  syncWarp(code);
  for (const { operand, width, mode, immediate } of sources.flat())
    code.emit('matrix.gather', [code.read(operand, `b${width}`)], { mode, immediate });
  const saturates = Number(Boolean(instruction.take('satfinite')));
  const depth = Math.min(shape.k, inputs.name === 'tf32' ? (instruction.opcode === 'wmma' ? 4 : 8) : 16);
  const fields = [shape.m, shape.n, shape.k, elementCode(inputs), elementCode(accumulator), saturates, depth];
  code.emit('matrix.multiply', [], { immediate: packFields(fields, 8n) });
  for (const { operand, width, mode, immediate } of results)
    code.write(operand, code.compute('matrix.scatter', width, [], { mode, immediate, pure: false }));
}

/** For each register of a fragment, the addresses of its elements in a matrix in memory. */
function elementAddresses(fragment: Fragment, start: Address, strides: [Register, Register], code: Context) {
  const distance = ([row, column]: Position) => code.add(code.mul(strides[0], row), code.mul(strides[1], column));
  const lane = laneIndex(code);
  const ofGroup = code.mul(code.shiftRight(lane, 2), distance(fragment.group));
  const ofLane = code.add(ofGroup, code.mul(code.and(lane, 3), distance(fragment.thread)));
  return fragment.origins.map(([row, column]) =>
    Array.from({ length: fragment.perRegister }, (_, i): Address => {
      const bytes = code.add(ofLane, distance([row + i * fragment.step[0], column + i * fragment.step[1]]));
      return { ...start, base: code.add(start.base, code.extend(bytes, 32, false, start.base.width)) };
    }),
  );
}

function transfer(instruction: Instruction, shape: Shape, stores: boolean, code: Context): void {
  const name = instruction.expect('a', 'b', 'c', 'd');
  const role: Role = name === 'd' ? 'c' : name;
  const type = instruction.type();
  const rowMajor = instruction.expect('row', 'col') === 'row';
  const [rows, columns] = [role === 'b' ? shape.k : shape.m, role === 'a' ? shape.k : shape.n];
  const leading: Operand = instruction.operands[2] ?? { kind: 'number', text: String(rowMajor ? columns : rows) };
  const [element, line] = [code.constant(32, type.bits / 8), code.mul(code.read(leading, 'u32'), type.bits / 8)];
  const start = readAddress(instruction.operand(stores ? 0 : 1), takeSpace(instruction), code);
  const items = instruction.items(stores ? 1 : 0);

  syncWarp(code);
  const fragment = fragmentOf(role, shape, type);
  const addresses = elementAddresses(fragment, start, rowMajor ? [line, element] : [element, line], code);
  const registers = items.map((item) => code.named(item));
  registers.forEach((register, i) => {
    const places = addresses[i];
    if (!places) return code.assign(register, required(registers[i % addresses.length]));
    if (stores)
      return places.forEach((place, j) => store(place, type.bits, [code.unpack(register, type.bits, j)], code));
    const elements = places.flatMap((place) => load(place, type.bits, 1, code));
    code.assign(register, code.pack(elements, type.bits));
  });
  syncWarp(code);
}

export const matrixLowerers: Lowerers = {
  wmma(instruction, code) {
    const action = instruction.expect('load', 'store', 'mma');
    const shape = takeShape(instruction);
    if (action !== 'mma') return transfer(instruction, shape, action === 'store', code);
    // A fragment's layout does not depend on whether its matrix was row- or column-major.
    instruction.takeAll(/^(row|col|rn)$/);
    const { types } = instruction;
    const half = typeNamed('f16');
    const allTypes = types.length === 2 ? [instruction.type(0), half, half, instruction.type(1)] : types;
    multiply(instruction, shape, allTypes, code);
  },

  mma(instruction, code) {
    const shape = takeShape(instruction);
    instruction.takeAll(/^(row|col|rn)$/);
    // m8n8k4 with f16 is four separate products, in a layout of its own.
    if (shape.m === 8 && instruction.type(1).name === 'f16') throw new UnsupportedPtx();
    multiply(instruction, shape, instruction.types, code);
  },

  /** Lanes 8i to 8i + 7 give the addresses of the rows of matrix i. */
  ldmatrix(instruction, code) {
    if (takeShape(instruction).m !== 8) throw new UnsupportedPtx();
    instruction.take('x1', 'x2', 'x4');
    const transposes = instruction.take('trans');
    const rows = readAddress(instruction.operand(1), takeSpace(instruction), code);
    const lane = laneIndex(code);
    const [group, thread] = [code.shiftRight(lane, 2), code.and(lane, 3)];
    const elementAt = (row: Register, bytes: Register, bits: number) => {
      const [start] = shuffle('idx', -1, code.low(rows.base), [row, 31], code);
      return load({ space: 'shared', base: code.add(start, bytes), offset: rows.offset }, bits, 1, code);
    };
    const values = instruction.items(0).map((_, i) => {
      if (!transposes) return code.pack(elementAt(code.add(group, 8 * i), code.mul(thread, 4), 32), 32);
      const halves = [0, 1].flatMap((j) => elementAt(code.add(code.mul(thread, 2), 8 * i + j), code.mul(group, 2), 16));
      return code.pack(halves, 16);
    });
    syncWarp(code);
    code.results(instruction, values);
  },
};
