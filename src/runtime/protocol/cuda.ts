// What the files in native/ send.
import { z } from 'zod';

const address = z.string().transform((text) => BigInt(`0x${text.replace(/^0x/, '')}`));
const words = z.string().transform((text) => (text.match(/\w+/g) ?? []).map((word) => BigInt(`0x${word}`)));
const dim3 = z.tuple([z.number(), z.number(), z.number()]);
/** A line for each frame. */
const stack = z.string();
/** Without the mark of a default stream per thread. */
const callName = z.string().transform((name) => name.replace(/_pt(ds|sz)$|_v\d$/, ''));
const shape = { grid: dim3, block: dim3, sharedBytes: z.number() };

export const allocation = z.object({
  base: address,
  bytes: z.number(),
  kind: z.enum(['device', 'managed', 'pinned', 'symbol']),
  origin: callName,
  serial: z.number(),
  stack,
  pitch: z.number().optional(),
  freed: z.object({ serial: z.number(), stack }).optional(),
});

export const launch = z.object({
  ...shape,
  kernel: z.string().optional(),
  serial: z.number(),
  pending: z.boolean(),
  arguments: z.string().transform((text) => (text.match(/\w+/g) ?? []).map((bytes) => Buffer.from(bytes, 'hex'))),
  stack,
  definition: stack.optional(),
});

export const deviceState = z.object({
  allocations: z.array(allocation),
  launches: z.array(launch),
  shadows: z.array(z.object({ base: address, bytes: z.number(), name: z.string() })),
  hostRanges: z.string().transform((text) =>
    [...text.matchAll(/(\w+)-(\w+)(-stack)?/g)].map(([, begin, end, isStack]) => ({
      begin: BigInt(`0x${begin}`),
      end: BigInt(`0x${end}`),
      isStack: Boolean(isStack),
    })),
  ),
});

export const withStack = z.object({ stack: stack.default('') });
export const withDevice = z.object({ device: deviceState.optional() });

export const limits = z.object({
  devices: z.number(),
  threadsPerBlock: z.number(),
  block: dim3,
  grid: dim3,
  registersPerBlock: z.number(),
  sharedPerBlock: z.number(),
  sharedPerBlockOptIn: z.number(),
  sharedReserved: z.number(),
  multiprocessors: z.number(),
  threadsPerMultiprocessor: z.number(),
  blocksPerMultiprocessor: z.number(),
  registersPerMultiprocessor: z.number(),
  sharedPerMultiprocessor: z.number(),
});

export const memory = z.object({ free: z.number(), total: z.number() });

export const failure = z.object({
  call: callName,
  words,
  status: z.number(),
  name: z.string(),
  meaning: z.string(),
  /** What the driver wrote to stderr. */
  printed: z.string(),
  stack,
  device: deviceState,
  launch: launch.optional(),
  resources: z
    .object({
      registers: z.number(),
      maxThreads: z.number(),
      staticShared: z.number(),
      maxDynamicShared: z.number(),
      localBytes: z.number(),
    })
    .optional(),
  limits: limits.optional(),
  memory: memory.optional(),
});

export const overrun = z.object({ base: address, changed: z.array(z.number()), device: deviceState });
export const launching = withDevice.extend({ launch });
export const clock = z.object({ stack, launch });

const timingRow = z.object({
  name: z.string(),
  calls: z.number(),
  seconds: z.number(),
  bytes: z.number(),
  kernel: z
    .object({
      ...shape,
      registers: z.number(),
      longestSeconds: z.number(),
      gridVaried: z.boolean(),
      blockVaried: z.boolean(),
    })
    .optional(),
});

export const end = withDevice.extend({
  usedDevice: z.boolean(),
  printedLate: launch.optional(),
  repeats: z.array(z.object({ call: callName, status: z.number(), count: z.number() })),
  timings: z
    .object({ method: z.enum(['cupti', 'events']), rows: z.array(timingRow), limits: limits.optional() })
    .optional(),
});

export const signal = z.object({
  signal: address.transform(Number),
  code: address.transform(Number),
  address,
  access: z.enum(['read', 'write', 'call']).optional(),
  stackPointer: address.optional(),
  frameEnd: address.optional(),
  stackLimit: address.transform(Number).optional(),
  lastWords: z.string().optional(),
  call: callName.optional(),
  words: words.default([]),
  stack,
});

/** What may come with, or after, a signal, an exception or exit(). */
export const last = withDevice.extend({
  failedPath: z.string().optional(),
  failedReason: z.string().optional(),
  unfinished: z.string().optional(),
});

export const exception = z.object({ type: z.string().optional(), what: z.string().optional(), stack });

export type Read<Schema extends z.ZodType> = z.output<Schema>;
