// icuda::compare: measures the differences between two arrays, for verdict.ts.
import { usageError } from '../../base/failure.js';
import type { Scalar } from '../../render/scalar.js';
import { formatCount } from '../../render/units.js';
import { misuse, type Arguments } from './arguments.js';
import { hasExtent, numericArray, product, type ArrayView } from './array.js';
import { upTo } from './elements.js';
import { findDifferences, read, readNumbers, summarize, type Limits, type Summary, type Work } from './jobs.js';
import { findPattern } from './patterns.js';
import { tilingOf, type Tiling } from './tiling.js';
import { limitsFor, type Tolerances } from './tolerance.js';
import { verdictOf, type Comparison, type Verdict } from './verdict.js';

export interface Compared {
  got: ArrayView;
  want: ArrayView;
  tiling: Tiling;
  /** One summary for each field. */
  summaries: { got: Summary[]; want: Summary[] };
  marks: Float64Array;
  comparison: Comparison;
  verdict: Verdict;
}

const sampleSize = 101;
/** Pixels in each picture, so that the two arrays and their map of differences stay well under 200 kB. */
const pixelBudget = 40_000;

export async function* compare(given: Arguments): Work<Compared> {
  const [got, want] = pairOf(given);
  const tolerances = tolerancesOf(given);
  const { shape, fields } = got;
  const form = shape.length === 1 ? 'line' : 'picture';
  const budget = Math.min(pixelBudget, (8 * pixelBudget) / fields.length);
  const tiling = tilingOf(shape, form === 'line' ? [1, 1, 512] : [1, 256, 256], budget);
  const summaries = { got: yield* summarize(got, tiling, form), want: yield* summarize(want, tiling, form) };

  const sample = scattered(product(shape));
  const wanted = yield* readNumbers(want, sample);
  const limits = summaries.want.map(({ statistics }, f): Limits => {
    const pair = [got.fields[f], want.fields[f]].flatMap((field) => field ?? []);
    const values = wanted.filter((_, position) => position % fields.length === f);
    return limitsFor(pair, statistics, values, tolerances);
  });
  const { differences, marks } = yield* findDifferences(got, want, tiling, limits);

  const positions = differences.wrong.count > 0 ? differences.wrong.first : [];
  const indices = positions.map((position) => Math.floor(position / fields.length));
  const [gotValues, wantValues] = [yield* read(got, indices), yield* read(want, indices)];
  const mismatches = positions.flatMap((position, i) => {
    const pick = (elements: Scalar[][]) => elements[i]?.[position % fields.length];
    const [one, other] = [pick(gotValues), pick(wantValues)];
    return one && other ? [{ position, got: one, want: other }] : [];
  });

  const comparison: Comparison = {
    shape,
    fields: fields.map((field) => field.name),
    got: summaries.got.map((summary) => summary.statistics),
    want: summaries.want.map((summary) => summary.statistics),
    limits,
    hasOwnTolerance: tolerances !== undefined,
    differences,
    mismatches,
    pattern: indices.length > 0 ? yield* findPattern(got, want, [...indices, ...sample], limits) : undefined,
  };
  return { got, want, tiling, summaries, marks, comparison, verdict: verdictOf(comparison) };
}

/** Sample indices, spread by the golden ratio, so that they follow no row or period of the array. */
function scattered(count: number): number[] {
  if (count <= sampleSize) return upTo(count);
  return upTo(sampleSize, 1).map((i) => Math.floor((((i * (Math.sqrt(5) - 1)) / 2) % 1) * count));
}

/** Both arrays with the same shape. Without sizes, an array whose shape is known gives it to the other. */
function pairOf({ subjects, sizes }: Arguments): [ArrayView, ArrayView] {
  let shape = sizes;
  if (shape.length === 0) {
    const known = subjects.filter((subject) => subject.kind !== 'array' || hasExtent(subject));
    const shapes = (known.length ? known : subjects).map((subject) => numericArray('compare', subject, []).shape);
    const [got = 0, want = got] = shapes.map(product);
    if (got !== want) {
      throw usageError(
        `icuda::compare was given ${formatCount(got)} elements to compare with ${formatCount(want)}`,
        'To compare only the first ones, add a count: icuda::compare(got, want, count).',
      );
    }
    shape = shapes.reduce((best, other) => (other.length > best.length ? other : best));
  }
  const [got, want] = [numericArray('compare', subjects[0], shape), numericArray('compare', subjects[1], shape)];
  if (got.fields.length !== want.fields.length || got.shape.join() !== want.shape.join()) {
    throw usageError(`icuda::compare cannot pair the numbers in ${got.type} with those in ${want.type}`);
  }
  return [got, want];
}

function tolerancesOf({ reals }: Arguments): Tolerances | undefined {
  const [relative, absolute] = reals;
  if (reals.length > 2) throw misuse('compare', `takes two tolerances at most, but was given ${reals.length}`);
  if (!reals.every((real) => real >= 0 && real < Infinity)) throw misuse('compare', 'needs tolerances of 0 or more');
  return relative === undefined ? undefined : { relative, absolute };
}
