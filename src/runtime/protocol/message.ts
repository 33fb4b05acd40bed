import type { DeviceFinding } from './finding.js';
import type { Failure, Place, SourceLine } from '../../base/failure.js';
import type { CellEvent } from '../../session/evaluator.js';

/** What `NativeMessage` in native/channel.h sent. A handler validates `fields` before it reads them. */
export interface NativeMessage {
  kind: string;
  fields: Record<string, unknown>;
  payload: Buffer;
}

/** The answer to `NativeMessage::ask`. Numbers travel as decimal text. */
export type Reply = readonly (string | number | bigint | Uint8Array)[];

/** The running cell, as a handler of facts sees it. */
export interface MessageContext {
  emit(event: CellEvent): void;
  /** Fails the cell once it has run to its end. `about` is a fact sent with `withStack()`, whose line is blamed. */
  fail(failure: Failure, about?: NativeMessage): void;
  /** Explains what a kernel did wrong and fails the cell. `about` is a fact sent with `withDeviceState()`. */
  report(finding: DeviceFinding, about: NativeMessage): void;
  /** The first of these lines that lies in a cell. */
  locate(lines: readonly SourceLine[]): Place | undefined;
}

export type MessageHandler = (
  fact: NativeMessage,
  context: MessageContext,
) => Reply | undefined | Promise<Reply | undefined>;

/** By the fact's kind. */
export type MessageHandlers = Readonly<Record<string, MessageHandler>>;
