// Recovery by replay: the fragments that succeeded run again in order, unseen and with no effect outside the process.
import { Failure } from '../../base/failure.js';
import { withOnlyVariables } from '../../language/scope/restore.js';
import type { Scope } from '../../language/scope/scope.js';
import { formatSeconds } from '../../render/units.js';
import type { Ending } from '../../runtime/process.js';
import type { CellRun } from '../cell-process.js';
import { Playback } from '../effects/playback.js';
import { plainListener } from '../monitor/listener.js';
import type { Checkpoint, Recovery, RecoveryJob } from './recovery.js';

/** A list of runs, from the latest back. */
interface Journal extends Checkpoint {
  run: CellRun;
  earlier: Journal | undefined;
  /** What existed before the run, and so survives if it cannot be repeated. */
  before: Pick<Scope['state'], 'variables' | 'kernels'>;
}

export const replayRecovery: Recovery<Journal> = {
  checkpoint({ scope, checkpoint: earlier }, run, seconds) {
    const { variables, kernels } = scope.state;
    const restoreSeconds = (earlier?.restoreSeconds ?? 0) + seconds - run.recording.idleSeconds;
    return { run, earlier, before: { variables, kernels }, restoreSeconds };
  },

  async restore(state, job) {
    const remarks: string[] = [];
    for (;;) {
      const { process, differences, broken } = await replay(state.checkpoint, job, true);
      if (!broken) return { process, state, remarks: [...remarks, ...differences] };
      // A cell that cannot run again takes the later ones with it. Their definitions stay.
      const { run, before, earlier } = broken.entry;
      const cells = broken.entry === state.checkpoint ? 'it' : 'it and the cells after it';
      remarks.push(`Could not run cell ${run.count} again: ${broken.how}. What ${cells} did to variables is lost.`);
      const scope = withOnlyVariables(state.scope, before, `cell ${run.count} could not be run again`);
      state = { scope, checkpoint: earlier };
    }
  },

  async copy(journal, job) {
    const { process, broken } = await replay(journal, job, false);
    if (!broken) return process;
    const reason = `cell ${broken.entry.run.count} does not run again: ${broken.how}`;
    throw new Failure('Unsupported', `This needs a copy of the notebook's state, but ${reason}.`);
  },
};

/** Replays in a new process, which is killed unless all runs end well. With `resumes`, its open files become real. */
async function replay(journal: Journal | undefined, { start, signal, onProgress }: RecoveryJob, resumes: boolean) {
  const entries: Journal[] = [];
  for (let entry = journal; entry; entry = entry.earlier) entries.push(entry);
  const summary = `The notebook's state was put back by running ${entries.length} of its cells again.`;
  const differences: string[] = [];
  const process = await start();
  try {
    for (const [index, entry] of entries.reverse().entries()) {
      const { run, earlier } = entry;
      const left = formatSeconds((journal?.restoreSeconds ?? 0) - (earlier?.restoreSeconds ?? 0));
      const position = `cell ${run.count} (${index + 1} of ${entries.length})`;
      onProgress({ status: `Putting the notebook's state back: ${position}, at most about ${left} to go.`, summary });

      const playback = new Playback(process.overlay, run.recording);
      const ending = await process.run(run, plainListener(process.device, playback.handlers), signal);
      signal.throwIfAborted();
      const { difference } = playback;
      if (ending.kind !== 'returned') {
        process.kill();
        const how = [difference, describe(ending)].filter(Boolean).join(', and ');
        return { process, differences, broken: { entry, how } };
      }
      if (difference) differences.push(`Running cell ${run.count} again did not give the same: ${difference}.`);
    }
    if (journal && resumes) await process.call('resume', [], {}, { signal, emit() {} });
    process.overlay.clear();
    signal.throwIfAborted();
    return { process, differences };
  } catch (error) {
    process.kill();
    throw error;
  }
}

function describe(ending: Ending): string {
  if (ending.kind === 'killed') return `it ended in ${ending.signal}`;
  return ending.kind === 'exited' ? `it exited with status ${ending.status}` : 'it was stopped';
}
