// Tests whether a wrong array is the wanted one, rearranged or rescaled. A sample is enough to suggest that.
import { product, threeSizes, type ArrayView } from './array.js';
import { readNumbers, type Limits, type Work } from './jobs.js';

export type Pattern =
  | { kind: 'transposed'; rows: number; columns: number }
  /** got[i] is want[i + by]. */
  | { kind: 'shifted'; by: number }
  | { kind: 'scaled'; factor: number };

/** Fewer elements than this fit a pattern by chance. */
const minMatches = 3;

/** `indices` begins with elements that are known to be wrong. */
export async function* findPattern(
  got: ArrayView,
  want: ArrayView,
  indices: readonly number[],
  limits: readonly Limits[],
): Work<Pattern | undefined> {
  const count = product(got.shape);
  const distinct = [...new Set(indices)];
  const agree = (values: readonly number[], wanted: readonly number[]) =>
    new Set(wanted).size >= 2 &&
    values.length >= minMatches &&
    values.every((value, i) => {
      const { absolute = 0, relative = 0 } = limits[i % limits.length] ?? {};
      const target = wanted[i] ?? NaN;
      return Math.abs(value - target) <= absolute + relative * Math.abs(target);
    });
  const values = yield* readNumbers(got, distinct);

  for (const [rows, columns] of matrixShapes(got.shape)) {
    const size = rows * columns;
    const mirrored = distinct.map((i) => i - (i % size) + (i % columns) * rows + Math.floor((i % size) / columns));
    if (agree(values, yield* readNumbers(want, mirrored))) return { kind: 'transposed', rows, columns };
  }

  for (const by of [1, -1]) {
    const inside = distinct.filter((i) => i + by >= 0 && i + by < count);
    const shifted = inside.map((i) => i + by);
    const wanted = yield* readNumbers(want, shifted);
    if (agree(yield* readNumbers(got, inside), wanted)) return { kind: 'shifted', by };
  }

  const wanted = yield* readNumbers(want, distinct);
  const largest = wanted.reduce((best, value, i) => (Math.abs(value) > Math.abs(wanted[best] ?? 0) ? i : best), 0);
  const factor = (values[largest] ?? NaN) / (wanted[largest] ?? NaN);
  const scaled = wanted.map((value) => value * factor);
  return Math.abs(factor - 1) > 0.01 && agree(values, scaled) ? { kind: 'scaled', factor } : undefined;
}

/** The ways to read an array as matrices. One with no shape may still be a square. */
function matrixShapes(shape: readonly number[]): [number, number][] {
  const [, rows, columns] = threeSizes(shape);
  const side = Math.sqrt(columns);
  if (shape.length === 1) return Number.isInteger(side) ? [[side, side]] : [];
  if (rows === columns) return [[rows, columns]];
  return [
    [rows, columns],
    [columns, rows],
  ];
}
