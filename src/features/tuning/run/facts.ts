// The shapes of what native/ sends.
import { z } from 'zod';
import type { NativeMessage } from '../../../runtime/protocol/message.js';
import type { Amounts, Sample } from '../timing.js';

const number = z.number();

export const hardware = z.object({
  capability: number,
  multiprocessors: number,
  clockKilohertz: number,
  memoryKilohertz: number,
  busBits: number,
});

const answer = z.object({
  /** A CUDA call has failed. */
  failed: z.boolean(),
  /** No allocation of the notebook's has been freed. */
  whole: z.boolean(),
  allocated: number,
  /** Device time is not from events. */
  exact: z.boolean(),
  flushed: z.boolean().optional(),
});

export type Answer = z.infer<typeof answer> & { samples: Sample[] };

/**
 * A kernel that is timed singly is timed from outside, which takes in the timestamps' own delay. From inside, its
 * start-up is missed. The margin is the distance between the two, and Nsight Compute's figure lies near its middle.
 */
export function readAnswer({ fields, payload }: NativeMessage): Answer {
  const samples = Array.from({ length: payload.length / 24 }, (_, i) => {
    const [outside = 0, wall = 0, margin = 0] = [0, 8, 16].map((offset) => payload.readDoubleLE(24 * i + offset));
    return { device: outside - margin / 2, wall };
  });
  return { ...answer.parse(fields), samples };
}

/** -1 stands for an amount that was not asked for. Anything else that is no size is NaN. */
export function amountsIn(fields: NativeMessage['fields']): Amounts {
  const amount = (value: unknown) =>
    value === -1 ? undefined : typeof value === 'number' && value > 0 && value < 1e19 ? value : NaN;
  return { bytes: amount(fields.bytes), flops: amount(fields.flops) };
}
