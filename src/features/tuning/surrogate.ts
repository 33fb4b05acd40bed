// A Gaussian process: from scores at some places, it tells what to expect at others, and how surely.

/** A coordinate for each parameter, from 0 to 1. */
export type Place = readonly number[];

export interface Belief {
  mean: number;
  deviation: number;
}

/** For each parameter, how unlike two of its values are. */
export type Distance = (a: number, b: number) => number;

const noise = 0.02;

function dot(a: readonly number[], b: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] ?? 0) * (b[i] ?? 0);
  return sum;
}

/** Learns one score at a time, and keeps its beliefs about a fixed list of places up to date. */
export class Surrogate {
  /** For each place, its row of the Cholesky factor of the covariances with the places learnt. */
  private readonly rows: number[][];
  private readonly means: number[];
  private readonly variances: number[];

  constructor(
    private readonly places: readonly Place[],
    private readonly distances: readonly Distance[],
  ) {
    this.rows = places.map(() => []);
    this.means = places.map(() => 0);
    this.variances = places.map(() => 1);
  }

  belief(index: number): Belief {
    return { mean: this.means[index] ?? 0, deviation: Math.sqrt(Math.max(1e-9, this.variances[index] ?? 1)) };
  }

  /** Scores should have a mean near 0 and a deviation near 1. */
  learn(index: number, score: number): void {
    const { mean, deviation } = this.belief(index);
    const [place, pivot] = [this.places[index] ?? [], [...(this.rows[index] ?? [])]];
    const scale = Math.sqrt(deviation ** 2 + noise);
    this.rows.forEach((row, i) => {
      const weight = (this.covariance(place, this.places[i] ?? []) - dot(pivot, row)) / scale;
      row.push(weight);
      this.means[i] = (this.means[i] ?? 0) + (weight * (score - mean)) / scale;
      this.variances[i] = (this.variances[i] ?? 1) - weight ** 2;
    });
  }

  /** Partly each parameter's own effect, which few scores reveal, and partly the effect of all together. */
  private covariance(a: Place, b: Place): number {
    let [alone, together] = [0, 0];
    this.distances.forEach((distance, i) => {
      const apart = distance(a[i] ?? 0, b[i] ?? 0);
      alone += 1 / (1 + 4 * apart * apart);
      together += apart * apart;
    });
    const reach = Math.sqrt(3 * together);
    return (0.3 * alone) / this.distances.length + 0.7 * (1 + reach) * Math.exp(-reach);
  }
}
