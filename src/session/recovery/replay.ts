// Replay: fragments that succeeded run again in order, unseen and with no effect outside the process.
import { setTimeout } from 'node:timers/promises';
import { formatSeconds } from '../../render/units.js';
import type { Ending } from '../../runtime/process.js';
import type { CellProcess } from '../cell-process.js';
import { Playback } from '../effects/playback.js';
import { plainListener } from '../monitor/listener.js';
import { type Journal, secondsOf } from './journal.js';
import type { RecoveryJob } from './recovery.js';

interface Replayed {
  /** A sentence for each run that went another way. */
  differences: string[];
  /** The run that did not end well, and so ended the replay. */
  broken?: { entry: Journal; how: string };
}

const pollMilliseconds = 20;
const maxThreadMilliseconds = 60_000;

export async function replay(process: CellProcess, entries: readonly Journal[], job: RecoveryJob): Promise<Replayed> {
  const summary = `The notebook's state was put back by running ${entries.length} of its cells again.`;
  const progress = (now: string) => job.onProgress({ status: `Putting the notebook's state back: ${now}.`, summary });
  const differences: string[] = [];
  let secondsLeft = secondsOf(entries);
  for (const [index, entry] of entries.entries()) {
    const { run } = entry;
    progress(
      `cell ${run.count} (${index + 1} of ${entries.length}), at most about ${formatSeconds(secondsLeft)} to go`,
    );
    secondsLeft -= entry.seconds;

    const playback = new Playback(process.overlay, run.recording);
    const ending = await process.run(run, plainListener(process.device, playback.handlers), job.signal);
    job.signal.throwIfAborted();
    const { difference } = playback;
    if (ending.kind !== 'returned')
      return { differences, broken: { entry, how: [difference, describe(ending)].filter(Boolean).join(', and ') } };
    if (difference) differences.push(`Running cell ${run.count} again did not give the same: ${difference}.`);
    if (!entry.threads) continue;
    // They needed no longer the first time. The second is a margin for a busier machine.
    const patience = Math.min(entry.threads.seenAt - (entries[0]?.endedAt ?? 0) + 1000, maxThreadMilliseconds);
    progress(`waiting for the threads that had ended after cell ${run.count}`);
    if (!(await threadsEnd(process, entry.threads.running, patience, job.signal)))
      differences.push(`A thread that had ended after cell ${run.count} is running again, and may repeat what it did.`);
  }
  return { differences };
}

/** Waits until only `running` threads are left, so that the others' writes are held back and their work is done. */
async function threadsEnd(process: CellProcess, running: number, milliseconds: number, signal: AbortSignal) {
  const deadline = performance.now() + milliseconds;
  while (((await process.describe())?.runningThreads ?? 0) > running) {
    if (performance.now() > deadline) return false;
    await setTimeout(pollMilliseconds, undefined, { signal });
  }
  return true;
}

function describe(ending: Ending): string {
  if (ending.kind === 'killed') return `it ended in ${ending.signal}`;
  return ending.kind === 'exited' ? `it exited with status ${ending.status}` : 'it was stopped';
}
