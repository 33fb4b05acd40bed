// Keeps the notebook's state: the scope, the process that holds its values, and the way back when that is lost.
import { rmSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Failure } from '../base/failure.js';
import type { Plan } from '../language/emit/unit.js';
import { withOnlyVariables } from '../language/scope/restore.js';
import { Scope } from '../language/scope/scope.js';
import { renderNote } from '../render/note.js';
import { formatSeconds } from '../render/units.js';
import type { CellRequest } from './evaluator.js';
import type { Instance, Step } from './instance.js';
import { Journal } from './recovery/replay.js';
import { withProgress } from './recovery/progress.js';

/** A longer replay waits until a cell needs the state. */
const maxEagerSeconds = 10;
/** How long a failed cell waits for the replay, so that it can say how that went. */
const patienceMilliseconds = 1000;
const maxRemarks = 6;

interface Recovery {
  finished: Promise<Instance>;
  controller: AbortController;
}

export class StateManager {
  scope = Scope.empty;
  private readonly journal = new Journal();
  private instance: Instance | undefined;
  private recovery: Recovery | undefined;
  private replayed = 0;
  /** What the last replay could not reproduce, until a cell has shown it. */
  private remarks: string[] = [];

  constructor(private readonly start: () => Promise<Instance>) {}

  /** The process with the state, unless that would have to be made first. */
  get current(): Instance | undefined {
    return this.instance?.isAlive ? this.instance : undefined;
  }

  /** Whether the state is lost, and nothing is bringing it back. */
  get isDormant(): boolean {
    return !this.current && !this.recovery && this.journal.entries.length > 0;
  }

  async live(cell: CellRequest): Promise<Instance> {
    const instance = this.current ?? (await this.awaitRecovery(cell));
    const [first, ...more] = this.takeRemarks();
    if (first) cell.emit({ kind: 'display', data: renderNote([first, ...more].join(' '), 'warning') });
    return instance;
  }

  commit(step: Step, plan: Plan, seconds: number): void {
    const { variables, kernels } = this.scope.state;
    this.journal.entries.push({ step, seconds: seconds - step.recording.idleSeconds, before: { variables, kernels } });
    this.scope = plan.sequence
      .commit(step.recording.ran.made)
      .with({ kernels: new Set([...kernels, ...plan.kernels]) });
  }

  /** Begins to put the state back after a fatal cell, and returns what to tell that cell. */
  async undo(step: Step, cell: CellRequest): Promise<string[]> {
    this.drop();
    rmSync(step.build.library, { force: true });
    if (!this.journal.entries.length) return [];
    const undone = 'This cell was undone: variables and device memory are as they were before it.';
    if (this.journal.seconds > maxEagerSeconds) {
      return [`${undone} The next cell that needs them waits about ${formatSeconds(this.journal.seconds)} for that.`];
    }
    const finished = this.recover().finished.catch(() => undefined);
    const patience = setTimeout(patienceMilliseconds, undefined, { signal: cell.signal, ref: false });
    await Promise.race([finished, patience.catch(() => undefined)]);
    return [undone, ...this.takeRemarks()];
  }

  /** Makes the state in another process. */
  async copyInto(instance: Instance, cell: CellRequest): Promise<void> {
    let done = 0;
    const replay = this.journal.replay(instance, cell.signal, (count) => (done = count));
    const { broken } = await withProgress(replay, this.journal, () => done, cell);
    if (!broken) return;
    const count = this.journal.entries[broken.index]?.step.count;
    throw new Failure(
      'Unsupported',
      `This needs a copy of the notebook's state, but cell ${count} does not run again: ${broken.how}.`,
    );
  }

  drop(): void {
    this.recovery?.controller.abort();
    this.instance?.kill();
    this.instance = this.recovery = undefined;
  }

  private takeRemarks(): string[] {
    const remarks = this.remarks.splice(0);
    if (remarks.length <= maxRemarks) return remarks;
    return [...remarks.slice(0, maxRemarks - 1), `${remarks.length - maxRemarks + 1} later cells differ too.`];
  }

  private async awaitRecovery(cell: CellRequest): Promise<Instance> {
    cell.signal.throwIfAborted();
    const { finished, controller } = this.recover();
    const interrupt = () => controller.abort();
    cell.signal.addEventListener('abort', interrupt);
    try {
      return await withProgress(finished, this.journal, () => this.replayed, cell);
    } finally {
      cell.signal.removeEventListener('abort', interrupt);
    }
  }

  private recover(): Recovery {
    if (this.recovery) return this.recovery;
    this.drop();
    const controller = new AbortController();
    const finished = this.rebuild(controller.signal).finally(() => {
      if (this.recovery?.controller === controller) this.recovery = undefined;
    });
    return (this.recovery = { finished, controller });
  }

  private async rebuild(signal: AbortSignal): Promise<Instance> {
    for (;;) {
      const instance = await this.start();
      try {
        const { differences, broken } = await this.journal.replay(instance, signal, (done) => (this.replayed = done));
        if (broken) this.giveUpFrom(broken.index, broken.how);
        else {
          this.remarks.push(...differences);
          return (this.instance = instance);
        }
      } finally {
        if (this.instance !== instance) instance.kill();
      }
    }
  }

  /** A cell that cannot run again takes the later ones with it. Their definitions stay. */
  private giveUpFrom(index: number, how: string): void {
    const [first, ...later] = this.journal.entries.splice(index);
    if (!first) return;
    const { count } = first.step;
    this.scope = withOnlyVariables(this.scope, first.before, `cell ${count} could not be run again`);
    const cells = later.length ? 'it and the cells after it' : 'it';
    this.remarks.push(`Could not run cell ${count} again: ${how}. What ${cells} did to variables is lost.`);
  }
}
