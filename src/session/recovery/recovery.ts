// The interface of a way to get a notebook's state back after its process is lost, or into a second process.
import type { Scope } from '../../language/scope/scope.js';
import type { CellProcess, CellRun } from '../cell-process.js';

/** The values in the notebook's process after some cell, in a form that only its Recovery knows. Immutable. */
export interface Checkpoint {
  /** About how long `restore` takes. */
  readonly restoreSeconds: number;
}

/** A notebook between two cells: what is declared, and the values. There is no checkpoint before the first fragment. */
export interface NotebookState<Saved extends Checkpoint = Checkpoint> {
  readonly scope: Scope;
  readonly checkpoint?: Saved;
}

export interface RecoveryJob {
  /** Starts an empty process. */
  start(): Promise<CellProcess>;
  signal: AbortSignal;
  /** `status` is for a user who waits, and `summary` replaces it at the end. */
  onProgress(progress: { status: string; summary: string }): void;
}

interface Restored<Saved extends Checkpoint = Checkpoint> {
  process: CellProcess;
  /** The state that was asked for, unless some of it is lost. */
  state: NotebookState<Saved>;
  /** Sentences on whatever is lost or came back different. */
  remarks: string[];
}

export interface Recovery<Saved extends Checkpoint = Checkpoint> {
  /** Called when a fragment has succeeded. It ran for `seconds`, from the state `before`. */
  checkpoint(before: NotebookState<Saved>, run: CellRun, seconds: number): Saved;
  /** Makes the process in which the notebook goes on. */
  restore(state: NotebookState<Saved>, job: RecoveryJob): Promise<Restored<Saved>>;
  /** Makes a second process with these values, with no effect outside it. Throws a Failure if it cannot. */
  copy(checkpoint: Saved, job: RecoveryJob): Promise<CellProcess>;
}
