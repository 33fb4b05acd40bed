// The shapes of what the native side sends.
import { z } from 'zod';

const count = z.number();
export const dim3 = z.tuple([count, count, count]);
export const accessKind = z.enum(['read', 'write', 'atomic']);

/** `Counts` in native/executor/launch.h. */
export const counts = z.object({
  bytesRead: count,
  bytesWritten: count,
  globalRequests: count,
  sectors: count,
  idealSectors: count,
  sharedRequests: count,
  bankConflicts: count,
  branches: count,
  divergentBranches: count,
});
export type Counts = z.infer<typeof counts>;

const work = z.object({ name: z.string(), calls: count, seconds: count });

const kernelRow = work.extend({
  grid: dim3,
  gridVaried: z.boolean(),
  block: dim3,
  blockVaried: z.boolean(),
  threads: count,
  registers: count,
  sharedBytes: count,
  occupancy: count,
  counts,
});
export type KernelRow = z.infer<typeof kernelRow>;

export const activity = z.object({ rows: z.array(z.union([kernelRow, work.extend({ bytes: count })])) });
/** What the device did in one cell: a row for each kernel, kind of transfer and library function. */
export type CpuActivity = z.infer<typeof activity>;

export const progress = z.object({
  kernel: z.string(),
  finished: count,
  blocks: count,
  seconds: count,
  ended: z.boolean(),
});
export type Progress = z.infer<typeof progress>;

export const functionRequest = z.object({ module: count, index: count });
export const badOperand = z.object({
  call: z.string(),
  argument: z.string(),
  needed: count,
  /** The bytes from the pointer to the end of its allocation, if it has one. */
  left: count.optional(),
  points: z.enum(['null', 'host', 'nowhere']),
});
export const remark = z.object({ what: z.string() });
export const otherNumbers = remark.extend({ close: z.boolean() });
