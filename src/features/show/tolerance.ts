// The tolerances of icuda::compare: how far two numbers may differ and still count as equal.
import type { Field } from './array.js';
import type { Limits, Statistics } from './jobs.js';

export interface Tolerances {
  relative: number;
  absolute?: number;
}

// Coarsest first. `rounding` leaves room for long sums added in another order. The 16-bit types have few digits to
// spare, and their sums are mostly kept in float.
const precisions = [
  { family: 'bfloat', bytes: 2, epsilon: 2 ** -7, tiniest: 2 ** -133, rounding: 3e-2 },
  { family: 'float', bytes: 2, epsilon: 2 ** -10, tiniest: 2 ** -24, rounding: 4e-3 },
  { family: 'float', bytes: 4, epsilon: 2 ** -23, tiniest: 2 ** -149, rounding: 3e-5 },
  { family: 'float', bytes: 8, epsilon: 2 ** -52, tiniest: 2 ** -1074, rounding: 1e-12 },
  { family: 'float', bytes: 16, epsilon: 2 ** -63, tiniest: 2 ** -1074, rounding: 1e-15 },
];

/** The limits for a pair of fields, from the coarser of their types. `sample` holds some of the wanted values. */
export function limitsFor(
  pair: readonly Pick<Field, 'family' | 'bytes'>[],
  want: Pick<Statistics, 'min' | 'max' | 'finite'>,
  sample: readonly number[],
  own?: Tolerances,
): Limits {
  const coarser = precisions.find((type) =>
    pair.some(({ family, bytes }) => family === type.family && bytes === type.bytes),
  );
  const { epsilon = 0, tiniest = 0, rounding = 0 } = coarser ?? {};
  const relative = own?.relative ?? rounding;
  const absolute = own?.absolute ?? (relative === 0 ? 0 : Math.max(relative * typicalSize(want, sample), tiniest));
  return { relative, absolute, epsilon, tiniest };
}

/**
 * The magnitude that scales the absolute tolerance. A result near zero carries the rounding error of the larger terms
 * that cancelled in it. The median estimates those terms, and is capped at 1 if all results have one sign.
 */
function typicalSize({ min, max, finite }: Pick<Statistics, 'min' | 'max' | 'finite'>, sample: readonly number[]) {
  const sizes = sample.map(Math.abs).filter((size) => size > 0 && size < Infinity);
  const largest = finite > 0 ? Math.max(-min, max) : 0;
  const median = sizes.sort((a, b) => a - b)[(sizes.length - 1) >> 1] ?? (Math.min(largest, 1) || 1);
  return min < 0 && max > 0 ? median : Math.min(median, 1);
}
