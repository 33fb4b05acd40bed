// A sweep as it is saved. Every release must read every earlier version: docs/tuning.md describes the fields.
import { z } from 'zod';
import { counts } from '../../runtime/protocol/cpu-device.js';
import { usageError } from '../../base/failure.js';
import { areTied } from './statistics.js';
import { timeBy, type Clock } from './timing.js';

export const formatName = 'icuda-sweep';
export const formatVersion = 1;

const number = z.number();
const summary = z.object({
  count: number,
  median: number,
  spread: number,
  uncertainty: number,
  min: number,
  max: number,
});
const variant = z.record(z.string(), z.string());

const measured = z.object({
  variant,
  status: z.literal('ok'),
  device: summary.optional(),
  wall: summary,
  bytes: number.optional(),
  flops: number.optional(),
  /** Whether the GPU throttled throughout. */
  throttled: z.boolean().optional(),
  /** The median of the first measurement, for a variant that was measured again. */
  firstMedian: number.optional(),
  /** The memory and branch counts of one run, on the CPU device. */
  counts: counts.optional(),
});

const failed = z.object({
  variant,
  status: z.enum(['does not compile', 'cannot launch', 'faults', 'hangs', 'wrong result', 'fails']),
  reason: z.string(),
});

const record = z.object({
  format: z.literal(formatName),
  version: z.literal(formatVersion),
  /** A digest of all that the results depend on. Only a sweep with the same one resumes from them. */
  key: z.string(),
  started: z.string(),
  finished: z.boolean(),
  /** Null on the CPU device. */
  gpu: z.object({ name: z.string(), architecture: z.string(), driver: z.string().optional() }).nullable(),
  toolkit: z.string(),
  flags: z.array(z.string()),
  /** The cell, with its magic's line. */
  cell: z.string(),
  clock: z.enum(['device', 'wall']),
  parameters: z.array(z.object({ name: z.string(), values: z.array(z.string()) })),
  results: z.array(z.discriminatedUnion('status', [measured, failed])),
});

export type Measured = z.infer<typeof measured>;
export type Failed = z.infer<typeof failed>;
export type Result = Measured | Failed;
export type SweepRecord = z.infer<typeof record>;

/** Parses and validates a saved sweep. `name` is the file's name, for messages. */
export function parseRecord(text: string, name: string): SweepRecord {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    json = undefined;
  }
  const advice = 'It was left as it is. Give --save another name, or remove the file.';
  const head = z.object({ format: z.literal(formatName), version: number }).safeParse(json);
  if (!head.success) throw usageError(`${name} exists, and is not a saved sweep`, advice);
  if (head.data.version > formatVersion) {
    throw usageError(`${name} was saved by a later icuda, in version ${head.data.version} of the format`, advice);
  }
  const whole = record.safeParse(json);
  if (!whole.success) throw usageError(`${name} is damaged at ${whole.error.issues[0]?.path.join('.')}`, advice);
  return whole.data;
}

/** Writes JSON with one line for each result, so that the file is short and diffs well. */
export function formatRecord({ results, ...head }: SweepRecord): string {
  const fields = Object.entries(head).map(([key, value]) => `  "${key}": ${JSON.stringify(value)},\n`);
  const lines = results.map((result) => `\n    ${JSON.stringify(result)}`);
  return `{\n${fields.join('')}  "results": [${lines.join(',')}\n  ]\n}\n`;
}

export interface Ranked extends Measured {
  /** Variants that tie with the fastest of them share its rank. */
  rank: number;
  isTied: boolean;
}

/** Ranks the variants, fastest first. Once some have been measured again, the first is one of those. */
export function ranking(results: readonly Result[], clock: Clock): Ranked[] {
  const time = (result: Measured) => timeBy(result, clock);
  const sorted = results.filter((result) => result.status === 'ok').sort((a, b) => time(a).median - time(b).median);
  const confirmed = sorted.findIndex(({ firstMedian }) => firstMedian !== undefined);
  if (confirmed > 0) sorted.unshift(...sorted.splice(confirmed, 1));

  let leader: Ranked | undefined;
  return sorted.map((result, i) => {
    if (leader && areTied(time(leader), time(result))) {
      leader.isTied = true;
      return { ...result, rank: leader.rank, isTied: true };
    }
    return (leader = { ...result, rank: i + 1, isTied: false });
  });
}
