import type { Scope } from '../../language/scope/scope.js';
import type { Ending } from '../monitor/types.js';
import type { Instance, Step } from '../instance.js';

export interface JournalEntry {
  step: Step;
  seconds: number;
  before: Pick<Scope['state'], 'variables' | 'kernels'>;
}

export interface Replayed {
  /** A line for each cell that gave other results. */
  differences: string[];
  /** The entry that did not run to its end. */
  broken?: { index: number; how: string };
}

/** The fragments that stood, in order. Running them again makes the notebook's state. */
export class Journal {
  readonly entries: JournalEntry[] = [];

  get seconds(): number {
    return this.entries.reduce((sum, { seconds }) => sum + seconds, 0);
  }

  /** `onProgress` hears how many entries are done. */
  async replay(instance: Instance, signal: AbortSignal, onProgress: (done: number) => void): Promise<Replayed> {
    const differences: string[] = [];
    for (const [index, { step }] of this.entries.entries()) {
      onProgress(index);
      const { ending, difference } = await instance.replay(step, signal);
      signal.throwIfAborted();
      if (ending.kind !== 'returned') {
        return { differences, broken: { index, how: [difference, describe(ending)].filter(Boolean).join(', and ') } };
      }
      if (difference) differences.push(`Running cell ${step.count} again did not give the same: ${difference}.`);
    }
    if (this.entries.length) await instance.resume(signal);
    signal.throwIfAborted();
    return { differences };
  }
}

function describe(ending: Ending): string {
  if (ending.kind === 'killed') return `it ended in ${ending.signal}`;
  return ending.kind === 'exited' ? `it exited with status ${ending.status}` : 'it was stopped';
}
