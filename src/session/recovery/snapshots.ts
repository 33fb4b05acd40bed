// Decides whether a snapshot can be taken, and which ones are kept.
import { freemem } from 'node:os';
import { formatBytes } from '../../render/units.js';
import type { Fields } from '../../runtime/protocol/message.js';
import type { CellProcess, ProcessSnapshot } from '../cell-process.js';
import { backFrom, type Journal } from './journal.js';

type Description = Fields<'worker.described'>;

/** Besides the latest, %undo may keep this many snapshots, of this size together. */
const olderSnapshots = { count: 4, bytes: 2 ** 31 };

/** Free memory, within what a container's limit leaves beside a notebook of this size. Its own count includes cached files. */
const freeBytes = (notebookBytes: number) =>
  Math.min(freemem(), (process.constrainedMemory() || Infinity) - process.memoryUsage.rss() - notebookBytes);

function obstacleIn(found: Description): string | undefined {
  if (found.runningThreads) return "a thread was running, yours or OpenMP's";
  if (found.joinableThreads) return 'a thread had not been joined';
  if (found.hasChildren) return 'a child process had not been waited for';
  if (found.hasPipes) return 'a pipe or a socket was open';
  if (found.hasSharedMemory) return 'memory was mapped with MAP_SHARED';
  return undefined;
}

export class Snapshots {
  /** The oldest first. */
  private readonly held = new Map<Journal, { snapshot: ProcessSnapshot; bytes: number }>();

  constructor(private readonly free = freeBytes) {}

  /** Those from which the journal's state can be reached, the nearest first. */
  leadingTo(journal: Journal | undefined): { base: Journal; snapshot: ProcessSnapshot }[] {
    return [...backFrom(journal)].flatMap((base) => {
      const snapshot = this.held.get(base)?.snapshot;
      return snapshot?.isAlive ? [{ base, snapshot }] : [];
    });
  }

  /** Returns why it could not, as a clause. */
  async take(journal: Journal, process: CellProcess, found: Description): Promise<string | undefined> {
    if (process.device.gpu) return 'icuda cannot take one on a GPU';
    const obstacle = obstacleIn(found);
    if (obstacle) return obstacle;
    // A snapshot takes memory only as the cell changes pages, and the cell may change them all.
    const spare = this.free(found.bytes) - found.bytes;
    if (spare < 0) {
      this.keep(() => false);
      return `there was no room for one of ${formatBytes(found.bytes)}`;
    }
    const snapshot = await process.takeSnapshot();
    if (!snapshot) return 'the process could not fork';

    this.keep((entry) => entry !== journal);
    const older = [...this.held].reverse().slice(0, olderSnapshots.count);
    let room = Math.min(olderSnapshots.bytes, spare);
    const affordable = older.filter(([, { bytes }]) => (room -= bytes) >= 0).map(([entry]) => entry);
    this.keep((entry) => affordable.includes(entry));
    this.held.set(journal, { snapshot, bytes: found.bytes });
    return undefined;
  }

  keep(isWanted: (entry: Journal) => boolean): void {
    for (const [entry, { snapshot }] of this.held) {
      if (isWanted(entry)) continue;
      snapshot.kill();
      this.held.delete(entry);
    }
  }
}
