// Reads a `Finding` of native/executor/finding.h.
import { z } from 'zod';
import type { DeviceFinding } from '../../runtime/protocol/finding.js';
import { Failure } from '../../base/failure.js';
import { counted, formatCount } from '../../render/units.js';
import { accessKind, badOperand, dim3 } from '../../runtime/protocol/cpu-device.js';
import type { Locations } from './locations.js';

/** `locations` are the instruction's, and then those of the calls that led to it. */
const site = z.object({ locations: z.array(z.number()), block: dim3, thread: dim3 });

const access = z.object({
  kind: accessKind,
  space: z.enum(['global', 'shared', 'local', 'constant']),
  bytes: z.number(),
  address: z.string().transform(BigInt),
});

const cause = z.discriminatedUnion('cause', [
  z.object({ cause: z.literal('invalid-access'), access, extent: z.number().optional() }),
  z.object({ cause: z.literal('misaligned'), access }),
  z.object({ cause: z.literal('uninitialized-read'), access }),
  z.object({ cause: z.literal('race'), access, other: site.extend({ kind: accessKind }) }),
  z.object({ cause: z.literal('stack-overflow'), limit: z.number() }),
  z.object({ cause: z.literal('assert'), condition: z.string() }),
  z.object({ cause: z.literal('trap') }),
  z.object({ cause: z.literal('divergent-barrier'), arrived: z.number(), expected: z.number() }),
  z.object({ cause: z.literal('unsupported'), what: z.string().optional() }),
]);

export function readFinding(fields: unknown, known: Locations): DeviceFinding {
  const placed = ({ locations, block, thread }: z.infer<typeof site>) => ({
    source: locations.flatMap((location) => known.at(location).source),
    block,
    thread,
  });
  const where = site.parse(fields);
  const found = cause.parse(fields);
  if (found.cause === 'race')
    return { ...placed(where), ...found, other: { ...placed(found.other), kind: found.other.kind } };
  if (found.cause !== 'unsupported') return { ...placed(where), ...found };
  const what = found.what ?? known.at(where.locations[0] ?? 0).unsupported ?? 'this instruction';
  return { ...placed(where), ...found, what };
}

/** A matrix or vector that was given to cuBLAS or cuRAND, and does not lie in device memory. */
export function explainOperand(fields: unknown): Failure {
  const { call, argument, needed, left, points } = badOperand.parse(fields);
  if (left !== undefined) {
    const sentence = `${call} needs ${counted(needed, 'byte')} for ${argument}, but its allocation ends after ${formatCount(left)}.`;
    return new Failure('OutOfBounds', sentence, { details: ['Check the sizes, and any leading dimension or step.'] });
  }
  const what = { null: 'a null pointer', host: 'a pointer to host memory', nowhere: 'a freed or stray pointer' }[
    points
  ];
  return new Failure('cudaErrorIllegalAddress', `${call} was given ${what} for ${argument}.`, {
    details: ['Pass memory from cudaMalloc or cudaMallocManaged.'],
  });
}
