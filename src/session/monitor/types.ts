// What passes between the session, which runs a process, and the watch, which explains what that process did.
import type { Failure, Place, SourceLine } from '../../base/failure.js';
import type { Bundle } from '../../render/bundle.js';
import type { CellEvent } from '../evaluator.js';
import type { Built } from '../../toolchain/types.js';
import type { MessageContext, MessageHandlers } from '../../runtime/protocol/message.js';

/** How a stretch of the user's code came to its end. */
export type Ending =
  /** A fragment ran to its last line, or `main` returned. The process may live on. */
  | { kind: 'returned'; status: number }
  | { kind: 'exited'; status: number }
  | { kind: 'killed'; signal: NodeJS.Signals }
  | { kind: 'interrupted' };

/** The same code once more, in a new process that holds the state from before the cell and shows nothing. */
export interface Rerun {
  /** A command to start the process under, such as compute-sanitizer with its arguments. */
  wrapper: readonly string[];
  environment: Readonly<Record<string, string>>;
  handlers: MessageHandlers;
  signal: AbortSignal;
}

/** The code that is being watched. */
export interface Subject {
  kind: 'fragment' | 'program' | 'command';
  signal: AbortSignal;
  emit(event: CellEvent): void;
  /** The first of these lines that lies in a cell, or in a file that a cell wrote. */
  locate(lines: readonly SourceLine[]): Place | undefined;
  /** Every build that the process has loaded, the latest last. */
  builds(): readonly Built[];
  /** Absent where running again would not be safe, as for a shell command. */
  rerun?(how: Rerun): Promise<Ending>;
}

export interface Verdict {
  /** The one diagnosis, with follow-on errors folded in. */
  failure?: Failure;
  /** True after a crash, fault, throw, exit or interrupt: the process is of no more use, and the cell is undone. */
  fatal: boolean;
  usedDevice: boolean;
  /** Remarks that fail nothing. */
  notes: readonly Bundle[];
  /** The GPU's timing table, if the device did any work. `footer` says how long the build and the host took. */
  table(footer: string): Bundle | undefined;
}

/** Follows one cell. */
export interface CellWatch {
  readonly handlers: MessageHandlers;
  /** To be given to every handler of this cell's facts, whoever owns it. */
  readonly context: MessageContext;
  finish(ending: Ending): Promise<Verdict>;
}
