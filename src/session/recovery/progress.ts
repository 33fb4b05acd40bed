import { renderNote } from '../../render/note.js';
import { formatSeconds } from '../../render/units.js';
import type { CellRequest } from '../evaluator.js';
import type { Journal } from './replay.js';

const intervalMilliseconds = 500;

/** Tells the cell how far a replay has come, if that keeps it waiting. */
export async function withProgress<T>(work: Promise<T>, journal: Journal, done: () => number, cell: CellRequest) {
  let wasShown = false;
  const show = (text: string) => cell.emit({ kind: 'display', id: 'replay', data: renderNote(text) });
  const timer = setInterval(() => {
    const left = journal.entries.slice(done());
    const seconds = formatSeconds(left.reduce((sum, entry) => sum + entry.seconds, 0));
    const position = `${done() + 1} of ${journal.entries.length}`;
    if (!left[0]) return;
    show(
      `Putting the notebook's state back: cell ${left[0].step.count} (${position}), at most about ${seconds} to go.`,
    );
    wasShown = true;
  }, intervalMilliseconds);
  try {
    const result = await work;
    if (wasShown) show(`The notebook's state was put back by running ${journal.entries.length} of its cells again.`);
    return result;
  } finally {
    clearInterval(timer);
  }
}
