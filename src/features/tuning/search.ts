// Bayesian optimisation, for spaces too large to try whole: a few variants at random, then those with the highest
// upper confidence bound under a model of the results so far.
import { isNumber, type Space } from './space.js';
import { Surrogate, type Distance } from './surrogate.js';

/** Seconds by point; Infinity for a variant that failed. */
type Observations = ReadonlyMap<number, number>;

const randomStart = 8;
/** Limits on the model, whose cost is quadratic in observations and linear in candidates. */
const [maxObserved, maxCandidates] = [160, 1500];
/** How many standard deviations are added to a candidate's predicted score. */
const explorationWeight = 1;

/** A seeded generator of random numbers in [0, 1). */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((again ^ (again >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Draws up to `count` items, without replacement. */
export function drawAtRandom<T>(items: readonly T[], count: number, random: () => number): T[] {
  const left = [...items];
  const drawn = [];
  while (drawn.length < count && left.length > 0) {
    const index = Math.floor(random() * left.length);
    drawn.push(...left.slice(index, index + 1));
    left.copyWithin(index, -1).pop();
  }
  return drawn;
}

export class Search {
  private readonly isAllowed: ReadonlySet<number>;
  private readonly distances: Distance[];

  constructor(
    private readonly space: Space,
    private readonly allowed: readonly number[],
    private readonly random = seededRandom(1),
  ) {
    this.isAllowed = new Set(allowed);
    this.distances = space.parameters.map(({ values }) =>
      values.every(isNumber) && values.length > 2 ? (a, b) => Math.abs(a - b) : (a, b) => (a === b ? 0 : 0.5),
    );
  }

  /** Proposes up to `count` untried points, spread apart, since they are built in parallel. */
  propose(seen: Observations, count: number): number[] {
    const untried = this.allowed.filter((point) => !seen.has(point));
    const ranked = [...seen].sort(([, a], [, b]) => (a === b ? 0 : a - b));
    if (seen.size < randomStart || ranked[0]?.[1] === Infinity) return drawAtRandom(untried, count, this.random);

    const half = maxObserved / 2;
    const observed = [...ranked.slice(0, half), ...drawAtRandom(ranked.slice(half), half, this.random)];
    const near = ranked.slice(0, 5).flatMap(([point]) => this.space.around(point, 4));
    const candidates = new Set([
      ...near.filter((point) => this.isAllowed.has(point) && !seen.has(point)),
      ...drawAtRandom(untried, maxCandidates, this.random),
    ]);
    const points = [...observed.map(([point]) => point), ...candidates];
    const model = new Surrogate(
      points.map((point) => this.coordinatesOf(point)),
      this.distances,
    );
    scoresOf(observed.map(([, seconds]) => seconds)).forEach((score, i) => model.observe(i, score));

    const chosen: number[] = [];
    while (chosen.length < count && candidates.size > 0) {
      const upperBounds = points.map((point, i) => {
        const { mean, deviation } = model.predict(i);
        return candidates.has(point) ? mean + explorationWeight * deviation : -Infinity;
      });
      const best = upperBounds.indexOf(Math.max(...upperBounds));
      const point = points[best] ?? 0;
      // Pretend that it scored as predicted. That lowers the variance near it, so the next pick lies elsewhere.
      model.observe(best, model.predict(best).mean);
      candidates.delete(point);
      chosen.push(point);
    }
    return chosen;
  }

  private coordinatesOf(point: number): number[] {
    const { parameters } = this.space;
    return this.space
      .choicesAt(point)
      .map((choice, i) => choice / Math.max(1, (parameters[i]?.values.length ?? 1) - 1));
  }
}

/** Standardised speeds; with times the model would mostly tell slow from very slow. A failure counts as slowest. */
function scoresOf(times: readonly number[]): number[] {
  const slowest = Math.max(...times.filter(Number.isFinite));
  const speeds = times.map((seconds) => 1 / Math.max(1e-12, Math.min(seconds, slowest * 1.1)));
  const mean = speeds.reduce((sum, speed) => sum + speed) / speeds.length;
  const deviation = Math.sqrt(speeds.reduce((sum, speed) => sum + (speed - mean) ** 2, 0) / speeds.length);
  return speeds.map((speed) => (speed - mean) / (deviation || 1));
}
