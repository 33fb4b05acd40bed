// Gaussian process regression: predicts the mean and deviation of the score at points that have not been measured.

/** A coordinate for each parameter, from 0 to 1. */
type Point = readonly number[];

interface Prediction {
  mean: number;
  deviation: number;
}

/** The distance between two values of one parameter. */
export type Distance = (a: number, b: number) => number;

const noise = 0.02;

function dot(a: readonly number[], b: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] ?? 0) * (b[i] ?? 0);
  return sum;
}

/** Takes one observation at a time, and updates its predictions for a fixed list of points. */
export class Surrogate {
  /** For each point, its row of the Cholesky factor of the covariances with the points observed. */
  private readonly rows: number[][];
  private readonly means: number[];
  private readonly variances: number[];

  constructor(
    private readonly points: readonly Point[],
    private readonly distances: readonly Distance[],
  ) {
    this.rows = points.map(() => []);
    this.means = points.map(() => 0);
    this.variances = points.map(() => 1);
  }

  predict(index: number): Prediction {
    return { mean: this.means[index] ?? 0, deviation: Math.sqrt(Math.max(1e-9, this.variances[index] ?? 1)) };
  }

  /** Adds an observation. Scores should have a mean near 0 and a deviation near 1. */
  observe(index: number, score: number): void {
    const { mean, deviation } = this.predict(index);
    const [point, pivot] = [this.points[index] ?? [], [...(this.rows[index] ?? [])]];
    const scale = Math.sqrt(deviation ** 2 + noise);
    this.rows.forEach((row, i) => {
      const weight = (this.covariance(point, this.points[i] ?? []) - dot(pivot, row)) / scale;
      row.push(weight);
      this.means[i] = (this.means[i] ?? 0) + (weight * (score - mean)) / scale;
      this.variances[i] = (this.variances[i] ?? 1) - weight ** 2;
    });
  }

  /** An additive term for each parameter, which few scores reveal, plus a Matérn 3/2 term over all of them. */
  private covariance(a: Point, b: Point): number {
    let [alone, together] = [0, 0];
    this.distances.forEach((distance, i) => {
      const apart = distance(a[i] ?? 0, b[i] ?? 0);
      alone += 1 / (1 + 4 * apart * apart);
      together += apart * apart;
    });
    const radius = Math.sqrt(3 * together);
    return (0.3 * alone) / this.distances.length + 0.7 * (1 + radius) * Math.exp(-radius);
  }
}
