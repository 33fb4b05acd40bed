// The elements of an array that are written out: all of a small one, and the edges of a large one.
import { formatScalar, isPrintable, type Scalar } from '../../render/scalar.js';
import { product, type ArrayView } from './array.js';
import { read, type Work } from './jobs.js';

/** An index along one dimension, or a gap where some are left out. */
export type Step = number | 'gap';

export interface Sample {
  array: ArrayView;
  /** For each dimension. */
  steps: Step[][];
  /** By index. */
  elements: Map<number, Scalar[]>;
  isWhole: boolean;
}

export const maxFieldsShown = 32;

export const upTo = (count: number, from = 0) => Array.from({ length: count }, (_, i) => from + i);

export function isSmall({ shape, fields }: ArrayView): boolean {
  const count = product(shape);
  if (shape.length === 1) return count <= (fields.length === 1 ? 128 : 32);
  return count * fields.length <= 512 && shape.every((size) => size <= 32);
}

function edges(size: number, head: number, tail: number): Step[] {
  return size <= head + tail + 1 ? upTo(size) : [...upTo(head), 'gap', ...upTo(tail, size - tail)];
}

export async function* readSample(whole: ArrayView): Work<Sample> {
  const array = { ...whole, fields: whole.fields.slice(0, maxFieldsShown) };
  const { shape } = array;
  const isWhole = isSmall(array);
  const steps = shape.map((size, i) => {
    if (isWhole) return upTo(size);
    if (shape.length === 1) return edges(size, array.fields.length === 1 ? 10 : 5, 3);
    return shape.length - i === 3 ? edges(size, 1, 1) : edges(size, 4, 2);
  });
  const indices = steps.reduce<number[]>(
    (outer, along, i) =>
      outer.flatMap((index) => along.flatMap((step) => (step === 'gap' ? [] : [index * (shape[i] ?? 1) + step]))),
    [0],
  );
  const elements = charsAsNumbersUnlessText(yield* read(array, indices));
  return { array, steps, isWhole, elements: new Map(indices.map((index, i) => [index, elements[i] ?? []])) };
}

function charsAsNumbersUnlessText(elements: Scalar[][]): Scalar[][] {
  const chars = elements.flat().filter((scalar) => scalar.family === 'char');
  if (chars.every((char) => isPrintable(Number(char.text)))) return elements;
  return elements.map((fields) => fields.map((one) => (one.family === 'char' ? { ...one, family: 'int' } : one)));
}

/** `3`, `(1, 2)` or `{x: 1, mass: 2}`. */
export function elementText({ array, elements }: Sample, index: number, format = formatScalar): string {
  const texts = (elements.get(index) ?? []).map((scalar) => format(scalar));
  if (array.isStruct) return `{${texts.map((text, f) => `${array.fields[f]?.name}: ${text}`).join(', ')}}`;
  return texts.length === 1 ? texts.join('') : `(${texts.join(', ')})`;
}

/** `[1, 2, 3]`, or `[[1, 2], [3, 4]]` with a line for each row once it grows long. */
export function listing(sample: Sample, layout: 'compact' | 'rows' = 'compact'): string {
  const { shape, isStruct } = sample.array;
  const write = (dimension: number, outer: number, width: number | undefined): string => {
    const isLast = dimension === shape.length - 1;
    const items = (sample.steps[dimension] ?? []).map((step) => {
      if (step === 'gap') return '…';
      const index = outer * (shape[dimension] ?? 1) + step;
      return isLast ? elementText(sample, index).padStart(width ?? 0) : write(dimension + 1, index, width);
    });
    const breaks = width !== undefined && (!isLast || isStruct);
    return `[${items.join(breaks ? `,\n${' '.repeat(dimension + 1)}` : ', ')}]`;
  };

  const line = write(0, 0, undefined);
  if (layout === 'compact' && line.length <= 100) return line;
  const widths = [...sample.elements.keys()].map((index) => elementText(sample, index).length);
  return write(0, 0, shape.length > 1 && !isStruct ? Math.max(...widths) : 0);
}
