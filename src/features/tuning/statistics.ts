// Statistics of timings. They use quantiles and not means, since timings have a floor and a long tail.

/** A summary of samples, in seconds. */
export interface Summary {
  count: number;
  median: number;
  /** Half the distance between the quartiles. */
  spread: number;
  /** Half the width of the median's 95% confidence interval. */
  uncertainty: number;
  min: number;
  max: number;
}

/** Clocks drift between measurements by about this share, however steady each one is. */
const drift = 0.01;

/** A quantile of samples in ascending order, with linear interpolation. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const place = Math.min(1, Math.max(0, share)) * (sorted.length - 1);
  const [below = NaN, above = NaN] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export function summarize(samples: readonly number[]): Summary {
  const sorted = Float64Array.from(samples).sort();
  const around = (reach: number) => (quantile(sorted, 0.5 + reach) - quantile(sorted, 0.5 - reach)) / 2;
  return {
    count: sorted.length,
    median: quantile(sorted, 0.5),
    spread: around(0.25),
    // How many samples fall below the true median is binomial, whatever their distribution.
    uncertainty: around(0.98 / Math.sqrt(sorted.length)),
    min: quantile(sorted, 0),
    max: quantile(sorted, 1),
  };
}

/** Whether the medians differ by no more than the noise. */
export function areTied(a: Summary, b: Summary): boolean {
  const noise = ({ spread, uncertainty }: Summary) => Math.max(spread, uncertainty);
  return Math.abs(a.median - b.median) <= Math.max(noise(a) + noise(b), drift * Math.min(a.median, b.median));
}
