// The types that the protocol's table gives, and the one place where a message is validated.
import type { z } from 'zod';
import type { Failure, Place, SourceLine } from '../../base/failure.js';
import type { CellEvent } from '../../render/cell-event.js';
import type { DeviceState } from './cuda.js';
import type { DeviceFinding } from './finding.js';
import { type arrayJobs, type calls, messages, type timingJobs } from './table.js';

export type MessageKind = keyof typeof messages;
export type Fields<Kind extends MessageKind> = z.output<(typeof messages)[Kind]>;

/** A message as it came from `Message` in native/protocol/channel.h, not yet validated. */
export interface RawMessage {
  kind: string;
  fields: Record<string, unknown>;
  payload: Buffer;
}

export interface Message<Kind extends MessageKind> {
  fields: Fields<Kind>;
  payload: Buffer;
}

/** The answer to `Message::ask`. Numbers travel as decimal text. */
export type Reply = readonly (string | number | bigint | Uint8Array)[];
export type WorkerCall = (typeof calls)[number];
export type ArrayJob = readonly [(typeof arrayJobs)[number], ...Reply];
export type TimingJob = readonly [(typeof timingJobs)[number], ...Reply];

/** The running cell, as a message's handler sees it. */
export interface MessageContext {
  emit(event: CellEvent): void;
  /** Fails the cell once it has run to its end, and blames the user's line in `stack`. */
  fail(failure: Failure, stack?: string): void;
  /** Explains what a kernel did wrong, and fails the cell. */
  report(finding: DeviceFinding, device: DeviceState | undefined): void;
  /** The first of these lines that lies in a cell. */
  locate(lines: readonly SourceLine[]): Place | undefined;
}

type Answered = Reply | undefined | Promise<Reply | undefined>;
export type MessageHandlers = {
  readonly [Kind in MessageKind]?: (message: Message<Kind>, context: MessageContext) => Answered;
};

/** Validates a message and passes it to the handler of its kind. One that has no handler gets an empty reply. */
export function deliver({ kind, fields, payload }: RawMessage, handlers: MessageHandlers, context: MessageContext) {
  const call = <Kind extends MessageKind>(known: Kind): Answered =>
    handlers[known]?.({ fields: messages[known].parse(fields) as Fields<Kind>, payload }, context);
  return Object.hasOwn(messages, kind) ? call(kind as MessageKind) : undefined;
}
