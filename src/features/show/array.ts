// A view of an array in the user's process: an address, a shape and the fields of one element.
import { usageError } from '../../base/failure.js';
import type { Scalar } from '../../render/scalar.js';
import { counted, formatBytes, formatCount } from '../../render/units.js';
import { misuse, type FunctionName, type Subject } from './arguments.js';
import type { ArrayValue, Layout, Memory } from '../../runtime/protocol/value.js';

export interface Field {
  /** Such as `velocity.x`; empty when the element is a single number. */
  name: string;
  family: Scalar['family'];
  bytes: number;
  offset: number;
}

export interface ArrayView {
  /** Of one element. */
  type: string;
  memory: Memory;
  /** One to three sizes, the last of which varies fastest. */
  shape: number[];
  stride: number;
  rowPitch: number;
  fields: Field[];
  /** Whether the fields have names of the user's own, rather than x, y, z and w. */
  isStruct: boolean;
}

const partNames = { lanes: ['x', 'y', 'z', 'w'], complex: ['real', 'imag'] };
/** Of an array inside a struct, only this many items become fields. */
const maxRepeat = 4096;

export const product = (sizes: readonly number[]) => sizes.reduce((total, size) => total * size, 1);

export const isNumeric = (field: Field) => ['bool', 'char', 'int', 'uint', 'float', 'bfloat'].includes(field.family);

/** Depth, rows and columns. */
export function threeSizes(shape: readonly number[]): [number, number, number] {
  return [shape.at(-3) ?? 1, shape.at(-2) ?? 1, shape.at(-1) ?? 1];
}

/** Whether there is padding between the rows. */
export const isPitched = ({ rowPitch, shape, stride }: ArrayView) => rowPitch !== (shape.at(-1) ?? 0) * stride;

/** `[2][7]` */
export function indexText(shape: readonly number[], index: number): string {
  return shape.map((size, i) => `[${Math.floor(index / product(shape.slice(i + 1))) % size}]`).join('');
}

export function placeOf(memory: Memory): string {
  return `${memory.kind === 'symbol' ? 'device' : memory.kind} memory`;
}

function fieldsOf(layout: Layout, name = '', shift = 0): Field[] {
  const member = (part: string) => (name ? `${name}.${part}` : part);
  if (layout.kind === 'slot')
    return [{ name, family: layout.family, bytes: layout.bytes, offset: layout.offset + shift }];
  if (layout.kind === 'struct') return layout.items.flatMap((item) => fieldsOf(item, member(item.name ?? ''), shift));

  const [first] = layout.items;
  if (layout.kind === 'repeat' && first.kind === 'slot' && first.family === 'char') {
    return [{ name, family: 'text', bytes: layout.count, offset: first.offset + shift }];
  }
  const names = layout.kind === 'repeat' ? undefined : partNames[layout.kind];
  return Array.from({ length: Math.min(layout.count, maxRepeat) }, (_, i) =>
    fieldsOf(first, names ? member(names[i] ?? '') : `${name}[${i}]`, shift + i * layout.stride),
  ).flat();
}

/** An element that is itself an array, as in `float[3][4]`, adds to the shape. */
function innermost(
  { type, stride, items: [layout] }: Pick<ArrayValue, 'type' | 'stride' | 'items'>,
  inner: number[] = [],
) {
  if (layout.kind !== 'repeat') return { type, stride, layout, inner };
  return innermost(layout, [...inner, layout.count]);
}

/** The shape that is known without sizes from the user: the container's, or the allocation's. */
function ownShape(value: ArrayValue): number[] | undefined {
  const { available, pitch, rowBytes } = value.memory;
  if (value.count !== undefined) return [value.count];
  if (available === undefined) return undefined;
  if (pitch && rowBytes && available % pitch === 0) return [available / pitch, Math.floor(rowBytes / value.stride)];
  return [Math.floor(available / value.stride)];
}

export const hasExtent = (value: ArrayValue) => ownShape(value) !== undefined;

/** `sizes` replace the array's own shape. They are not checked: see `checkedArray`. */
export function arrayOf(value: ArrayValue & { pitch?: number }, sizes: readonly number[] = []): ArrayView {
  const { type, stride, layout, inner } = innermost(value);
  const countsRows = sizes.length === 1 && value.count === undefined;
  const all = sizes.length === 0 ? [...(ownShape(value) ?? [1]), ...inner] : [...sizes, ...(countsRows ? inner : [])];
  const shape = all.length > 3 ? [product(all.slice(0, -2)), ...all.slice(-2)] : all;

  const rowBytes = threeSizes(shape)[2] * stride;
  const fitsAllocatedRows = shape.length > 1 && inner.length === 0 && rowBytes <= (value.memory.rowBytes ?? 0);
  const rowPitch = value.pitch ?? (fitsAllocatedRows ? value.memory.pitch : undefined) ?? rowBytes;
  const fields = fieldsOf(layout).filter((field) => field.family !== 'opaque');
  return { type, memory: value.memory, shape, stride, rowPitch, fields, isStruct: layout.kind === 'struct' };
}

/** The array that a user passed to `name`, which must lie wholly inside its memory. */
export function checkedArray(name: FunctionName, subject: Subject | undefined, sizes: readonly number[]): ArrayView {
  if (subject?.kind === 'handle') throw misuse(name, `cannot tell what a ${subject.type} points to: cast it`);
  if (subject?.kind === 'list' && subject.items.length === 0) throw misuse(name, 'was given an empty array');
  if (subject?.kind !== 'array') throw misuse(name, 'needs an array of numbers, with rows of one length');
  if (sizes.length > 3) throw misuse(name, `takes up to three sizes, but was given ${sizes.length}`);
  const bad = sizes.find((size) => size < 1 || size > Number.MAX_SAFE_INTEGER);
  if (bad !== undefined) throw misuse(name, `needs sizes of 1 or more, but was given ${bad}`);

  const { memory } = subject;
  if (subject.count === 0) throw misuse(name, 'was given an empty array');
  if (memory.address === 0n) throw usageError(`icuda::${name} was given a null pointer`);
  if (memory.kind === 'nowhere') {
    throw usageError(`icuda::${name} was given a pointer into no live allocation: it was freed, or never set`);
  }
  if (sizes.length === 0 && !hasExtent(subject)) {
    throw misuse(name, `cannot know how many elements this pointer to ${placeOf(memory)} has: add the count`);
  }

  const array = arrayOf(subject, sizes);
  const [depth, rows, columns] = threeSizes(array.shape);
  const rowBytes = columns * array.stride;
  if (array.fields.length === 0) throw usageError(`icuda::${name} cannot see inside ${array.type}`);
  if (array.rowPitch < rowBytes || !Number.isInteger(array.rowPitch)) {
    throw usageError(`a pitch of ${counted(array.rowPitch, 'byte')} cannot hold a row of ${formatCount(rowBytes)}`);
  }
  const needed = Math.max((depth * rows - 1) * array.rowPitch + rowBytes, array.stride);
  const owned = subject.count === undefined ? memory.available : subject.count * subject.stride;
  if (needed > (owned ?? Number.MAX_SAFE_INTEGER)) {
    const asked = `icuda::${name} was asked for ${array.shape.map(formatCount).join(' × ')} elements of ${array.type}`;
    if (owned === undefined) throw usageError(`${asked}, more than any memory holds`);
    throw usageError(
      `${asked}, but the array holds ${formatCount(Math.floor(owned / array.stride))}`,
      `That is ${formatBytes(needed)} of ${formatBytes(owned)}. Sizes count elements, not bytes.`,
    );
  }
  return array;
}

/** The fields that hold numbers. Throws if there are none. */
export function numericArray(name: FunctionName, subject: Subject | undefined, sizes: readonly number[]): ArrayView {
  const array = checkedArray(name, subject, sizes);
  const fields = array.fields.filter(isNumeric);
  if (fields.length === 0) throw usageError(`icuda::${name} needs numbers, and ${array.type} holds none`);
  return { ...array, fields };
}

/** `float[300][400]` */
export function signatureOf(array: ArrayView): string {
  return array.type + array.shape.map((size) => `[${size}]`).join('');
}
