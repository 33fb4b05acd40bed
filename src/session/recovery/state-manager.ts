// Holds the notebook's state and the process with its values, and decides when to recover that process.
import { setTimeout } from 'node:timers/promises';
import { whileListening } from '../../base/abort.js';
import { logIgnored } from '../../base/log.js';
import type { Plan } from '../../language/emit/unit.js';
import { Scope } from '../../language/scope/scope.js';
import { renderNote } from '../../render/note.js';
import { formatSeconds } from '../../render/units.js';
import type { CellProcess, CellRun } from '../cell-process.js';
import type { CellRequest } from '../evaluator.js';
import type { Checkpoint, NotebookState, Recovery, RecoveryJob } from './recovery.js';

/** A longer recovery waits until a cell needs the state. */
const maxEagerSeconds = 10;
/** How long a failed cell waits for the recovery, so that it can say how that went. */
const patienceMilliseconds = 1000;
const progressMilliseconds = 500;
const maxRemarks = 6;

/** A recovery that is under way. */
interface Task {
  finished: Promise<CellProcess>;
  controller: AbortController;
  progress?: Parameters<RecoveryJob['onProgress']>[0];
}

export class StateManager {
  state: NotebookState = { scope: Scope.empty };
  private process: CellProcess | undefined;
  private restoring: Task | undefined;
  /** What the last recovery could not reproduce, until a cell has shown it. */
  private remarks: string[] = [];

  constructor(
    private readonly recovery: Recovery,
    private readonly start: RecoveryJob['start'],
  ) {}

  /** The process with the state, unless it has to be recovered first. */
  get current(): CellProcess | undefined {
    return this.process?.isAlive ? this.process : undefined;
  }

  /** Whether the process is lost, and nothing is bringing it back. */
  get isDormant(): boolean {
    return !this.current && !this.restoring && this.state.checkpoint !== undefined;
  }

  /** The process with the state. `cell` waits for its recovery if need be, and is told how that went. */
  async live(cell: CellRequest): Promise<CellProcess> {
    cell.signal.throwIfAborted();
    const process = this.current ?? (await waitFor(this.restore(), cell));
    const remarks = this.takeRemarks();
    if (remarks.length) cell.emit({ kind: 'display', data: renderNote(remarks.join(' '), 'warning') });
    return process;
  }

  /** A second process, from `start`, with the checkpoint's values. */
  async copy(checkpoint: Checkpoint | undefined, start: RecoveryJob['start'], cell: CellRequest): Promise<CellProcess> {
    cell.signal.throwIfAborted();
    return checkpoint
      ? waitFor(
          newTask(start, (job) => this.recovery.copy(checkpoint, job)),
          cell,
        )
      : start();
  }

  commit(run: CellRun, plan: Plan, seconds: number): void {
    const kernels = new Set([...this.state.scope.state.kernels, ...(run.recording.ran.exited ? [] : plan.kernels)]);
    const scope = plan.sequence.commit(run.recording.ran.made).with({ kernels });
    this.state = { scope, checkpoint: this.recovery.checkpoint(this.state, run, seconds) };
  }

  /** Begins to put the state back after a fatal cell, and returns what to tell that cell. */
  async undo(cell: CellRequest): Promise<string[]> {
    this.drop();
    const seconds = this.state.checkpoint?.restoreSeconds;
    if (seconds === undefined) return [];
    const undone = 'This cell was undone: variables and device memory are as they were before it.';
    if (seconds > maxEagerSeconds) {
      return [`${undone} The next cell that needs them waits about ${formatSeconds(seconds)} for that.`];
    }
    const finished = this.restore().finished.catch(logIgnored('recovering in the background'));
    const patience = setTimeout(patienceMilliseconds, undefined, { signal: cell.signal, ref: false });
    await Promise.race([finished, patience.catch(() => undefined)]);
    return [undone, ...this.takeRemarks()];
  }

  /** Ends the process and any recovery. The checkpoint stays. */
  drop(): void {
    this.restoring?.controller.abort();
    this.process?.kill();
    this.process = this.restoring = undefined;
  }

  reset(): void {
    this.drop();
    this.state = { scope: Scope.empty };
  }

  private takeRemarks(): string[] {
    const remarks = this.remarks.splice(0);
    if (remarks.length <= maxRemarks) return remarks;
    return [...remarks.slice(0, maxRemarks - 1), `${remarks.length - maxRemarks + 1} later cells differ too.`];
  }

  private restore(): Task {
    if (this.restoring) return this.restoring;
    this.drop();
    const task = newTask(this.start, async (job) => {
      const { process, state, remarks } = await this.recovery.restore(this.state, job).finally(() => {
        if (this.restoring === task) this.restoring = undefined;
      });
      this.state = state;
      this.remarks.push(...remarks);
      return (this.process = process);
    });
    return (this.restoring = task);
  }
}

function newTask(start: RecoveryJob['start'], work: (job: RecoveryJob) => Promise<CellProcess>): Task {
  const task: Omit<Task, 'finished'> = { controller: new AbortController() };
  const finished = work({ start, signal: task.controller.signal, onProgress: (now) => (task.progress = now) });
  return Object.assign(task, { finished });
}

/** Shows the task's progress if it keeps the cell waiting. Interrupting the cell stops the task. */
async function waitFor(task: Task, cell: CellRequest): Promise<CellProcess> {
  let wasShown = false;
  const show = (part: 'status' | 'summary') => {
    if (task.progress) cell.emit({ kind: 'display', id: 'replay', data: renderNote(task.progress[part]) });
    wasShown ||= task.progress !== undefined;
  };
  const timer = setInterval(show, progressMilliseconds, 'status');
  const stop = () => task.controller.abort();
  const process = await whileListening(cell.signal, stop, task.finished).finally(() => clearInterval(timer));
  if (wasShown) show('summary');
  return process;
}
