// `%config interrupt=keep`: an interrupted cell stops at a safe point, and is killed only if it reaches none.
import { whileListening } from '../base/abort.js';
import type { Ending } from '../runtime/process.js';
import type { CellProcess } from './cell-process.js';

const patienceSeconds = 5;
/** native/preload/cuda/safe-points.cpp counts the requests, to tell how long the cell has had. */
const requestMilliseconds = 500;

/** Turns `interrupt` into requests to stop. `run` gets the signal that ends the process. */
export async function stoppingAtSafePoint(
  process: CellProcess,
  interrupt: AbortSignal,
  run: (signal: AbortSignal) => Promise<Ending>,
): Promise<Ending> {
  const force = new AbortController();
  const timers: NodeJS.Timeout[] = [];
  const onInterrupt = () => {
    process.askToStop();
    timers.push(setInterval(() => process.askToStop(), requestMilliseconds));
    timers.push(setTimeout(() => force.abort(), patienceSeconds * 1000));
  };
  return whileListening(interrupt, onInterrupt, run(force.signal)).finally(() => timers.forEach(clearTimeout));
}

/** For an interrupted cell that has to be undone. */
export function whyNotKept(hasSafePoints: boolean): string {
  return hasSafePoints
    ? `Its work could not be kept: in ${patienceSeconds} s it reached no top of a loop and no CUDA call, or a kernel did not end.`
    : 'With %config interrupt=keep, an interrupted cell keeps the work that it has done.';
}
