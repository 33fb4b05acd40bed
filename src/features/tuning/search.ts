// Chooses which variants of a large space to try: a few at random, then those that a model of the results so far
// gives the best chance of winning.
import { isNumber, type Space } from './space.js';
import { Surrogate, type Distance } from './surrogate.js';

/** Seconds by point; Infinity for a variant that failed. */
export type Observations = ReadonlyMap<number, number>;

const randomStart = 8;
/** The model's cost grows with the square of the first and with the second. */
const [maxLearnt, maxCandidates] = [160, 1500];
/** How many deviations of doubt count in a candidate's favour. */
const optimism = 1;

/** Numbers from 0 up to 1 that depend only on the seed. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    const again = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((again ^ (again >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** Up to `count` different items. */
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

  /** Up to `count` untried points. They are unlike each other, so that they can be built side by side. */
  propose(seen: Observations, count: number): number[] {
    const untried = this.allowed.filter((point) => !seen.has(point));
    const ranked = [...seen].sort(([, a], [, b]) => (a === b ? 0 : a - b));
    if (seen.size < randomStart || ranked[0]?.[1] === Infinity) return drawAtRandom(untried, count, this.random);

    const half = maxLearnt / 2;
    const learnt = [...ranked.slice(0, half), ...drawAtRandom(ranked.slice(half), half, this.random)];
    const near = ranked.slice(0, 5).flatMap(([point]) => this.space.around(point, 4));
    const candidates = new Set([
      ...near.filter((point) => this.isAllowed.has(point) && !seen.has(point)),
      ...drawAtRandom(untried, maxCandidates, this.random),
    ]);
    const points = [...learnt.map(([point]) => point), ...candidates];
    const model = new Surrogate(
      points.map((point) => this.placeOf(point)),
      this.distances,
    );
    scoresOf(learnt.map(([, seconds]) => seconds)).forEach((score, i) => model.learn(i, score));

    const chosen: number[] = [];
    while (chosen.length < count && candidates.size > 0) {
      const promise = points.map((point, i) => {
        const { mean, deviation } = model.belief(i);
        return candidates.has(point) ? mean + optimism * deviation : -Infinity;
      });
      const best = promise.indexOf(Math.max(...promise));
      const point = points[best] ?? 0;
      // Taking its expected score for a fact leaves less to hope for around it.
      model.learn(best, model.belief(best).mean);
      candidates.delete(point);
      chosen.push(point);
    }
    return chosen;
  }

  private placeOf(point: number): number[] {
    const { parameters } = this.space;
    return this.space
      .choicesAt(point)
      .map((choice, i) => choice / Math.max(1, (parameters[i]?.values.length ?? 1) - 1));
  }
}

/** Speeds, standardised. Times would spend the model on telling slow from very slow. A failure is as the slowest. */
function scoresOf(times: readonly number[]): number[] {
  const slowest = Math.max(...times.filter(Number.isFinite));
  const speeds = times.map((seconds) => 1 / Math.max(1e-12, Math.min(seconds, slowest * 1.1)));
  const mean = speeds.reduce((sum, speed) => sum + speed) / speeds.length;
  const deviation = Math.sqrt(speeds.reduce((sum, speed) => sum + (speed - mean) ** 2, 0) / speeds.length);
  return speeds.map((speed) => (speed - mean) / (deviation || 1));
}
