// Reads the messages of native/serve.cpp.
import type { Fields, Message } from '../../../runtime/protocol/message.js';
import type { Amounts, Sample } from '../timing.js';

export type Answer = Fields<'tuning.answer'> & { samples: Sample[] };

/**
 * A kernel timed from outside includes the timestamps' own delay, and one timed from inside misses its start-up.
 * The margin is the distance between the two, and Nsight Compute's figure lies near its middle.
 */
export function readAnswer({ fields, payload }: Message<'tuning.answer'>): Answer {
  const samples = Array.from({ length: payload.length / 24 }, (_, i) => {
    const [outside = 0, wall = 0, margin = 0] = [0, 8, 16].map((offset) => payload.readDoubleLE(24 * i + offset));
    return { device: outside - margin / 2, wall };
  });
  return { ...fields, samples };
}

/** -1 means that the amount was not asked for. Anything else that is no size becomes NaN. */
export function amountsIn(fields: Fields<'tuning.amounts'>): Amounts {
  const amount = (value: unknown) =>
    value === -1 ? undefined : typeof value === 'number' && value > 0 && value < 1e19 ? value : NaN;
  return { bytes: amount(fields.bytes), flops: amount(fields.flops) };
}
