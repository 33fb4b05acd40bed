// Decides how long to sample, and which samples to trust.
import { summarize } from './statistics.js';
import { timeBy, type Clock, type Sample, type Timing } from './timing.js';

export interface StoppingRule {
  clock: Clock;
  /** The least time to sample for, so that one quiet moment does not decide the result. */
  minSeconds: number;
  maxSeconds: number;
  minSamples: number;
  /** The uncertainty of the median, as a share of it, that counts as settled. */
  precision: number;
  /** A cut-off in seconds: sampling stops early if every sample is slower. */
  hopeless?: number;
}

type StopReason = 'settled' | 'budget' | 'hopeless';

export interface Sampled extends Timing {
  samples: readonly Sample[];
  /** Absent if sampling was cut short. */
  stop?: StopReason;
  /** Absent if the GPU never throttled. `kept` says that it did so throughout, which left no other samples. */
  throttling?: { reasons: string[]; samples: number; kept: boolean };
}

const maxSamples = 20_000;
const minTrusted = 3;
/** The longest batch. Throttling is checked between batches, and an interrupt waits for the end of one. */
const batchSeconds = 0.02;

export function timingOf(samples: readonly Sample[]): Timing {
  const device = summarize(samples.map((sample) => sample.device));
  return { ...(device.max > 0 && { device }), wall: summarize(samples.map((sample) => sample.wall)) };
}

export class Sampler {
  private readonly clean: Sample[] = [];
  private readonly throttled: Sample[] = [];
  private readonly reasons = new Set<string>();
  private seconds = 0;

  constructor(private readonly rule: StoppingRule) {}

  /** `seconds` is how long the batch took, and `throttledBy` what slowed the GPU meanwhile. */
  add(batch: readonly Sample[], seconds: number, throttledBy: readonly string[] = []): void {
    (throttledBy.length ? this.throttled : this.clean).push(...batch);
    for (const reason of throttledBy) this.reasons.add(reason);
    this.seconds += seconds;
  }

  /** How long the next batch should take, or undefined once there are enough samples. */
  nextBatch(): number | undefined {
    if (this.stopReason()) return undefined;
    const { minSeconds, maxSeconds } = this.rule;
    return Math.max(0, Math.min(batchSeconds, Math.max(minSeconds / 2, this.seconds / 2), maxSeconds - this.seconds));
  }

  result(): Sampled {
    const kept = this.clean.length < Math.min(minTrusted, this.throttled.length);
    const samples = kept ? [...this.clean, ...this.throttled] : this.clean;
    const throttling = { reasons: [...this.reasons], samples: this.throttled.length, kept };
    return {
      ...timingOf(samples),
      samples,
      stop: this.stopReason(),
      ...(this.throttled.length > 0 && { throttling }),
    };
  }

  private stopReason(): StopReason | undefined {
    const { clock, minSeconds, maxSeconds, minSamples, precision, hopeless = Infinity } = this.rule;
    const total = this.clean.length + this.throttled.length;
    if (this.clean.length >= minTrusted) {
      const { min, median, uncertainty, count } = timeBy(timingOf(this.clean), clock);
      const hasEnough = count >= minSamples && (this.seconds >= minSeconds || total >= maxSamples);
      if (hasEnough && uncertainty <= precision * median) return 'settled';
      if (min > hopeless) return 'hopeless';
    }
    // Slow code may overrun the budget, to get enough samples for a spread.
    const limit = total < minTrusted ? minTrusted * maxSeconds : maxSeconds;
    return total > 0 && (this.seconds >= limit || total >= maxSamples) ? 'budget' : undefined;
  }
}
