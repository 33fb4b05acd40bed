import { constants, copyFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import type { Fields } from '../../runtime/protocol/message.js';
import type { Workspace } from '../../runtime/workspace.js';
import { type Stamp, stampOf } from './recording.js';

const sizeOf = (stamp: Stamp) => (typeof stamp === 'object' ? stamp.size : undefined);

/** Private copies of the files that a replay writes, so that it can read them back and leave the real ones alone. */
export class Overlay {
  private readonly copies = new Map<string, string>();
  private readonly made: string[] = [];

  constructor(private readonly workspace: Workspace) {}

  /** The path to open instead, if any. `then` is the file as the first run found it; a new run has none. */
  open(
    { path, writes, truncates }: Fields<'effect.open'>,
    then: Stamp | undefined,
  ): { instead?: string; hasChanged?: boolean } {
    const now = stampOf(path);
    const held = this.copies.get(path);
    const wanted = then ?? (held ? stampOf(held) : now);
    if (wanted === 'special') return {};
    if (wanted === 'no folder' || (wanted === 'absent' && !writes)) return { instead: `${this.newPath()}/missing` };
    if (!writes && JSON.stringify(now) === JSON.stringify(wanted)) return {};
    if (held && sizeOf(stampOf(held)) === sizeOf(wanted)) return { instead: held };
    if (!writes) return { hasChanged: true };

    const instead = this.newPath();
    this.copies.set(path, instead);
    if (wanted === 'absent') return { instead };
    // What was appended since is cut off again.
    if (truncates || typeof now !== 'object') writeFileSync(instead, '');
    else copyFileSync(path, instead, constants.COPYFILE_FICLONE);
    if (!truncates) truncateSync(instead, wanted.size);
    return { instead };
  }

  /** The file was removed, or moved. */
  move(path: string, to: string | undefined): void {
    const held = this.copies.get(path);
    this.copies.delete(path);
    if (held && to) this.copies.set(to, held);
  }

  clear(): void {
    this.copies.clear();
    for (const path of this.made.splice(0)) rmSync(path, { force: true });
  }

  private newPath(): string {
    const path = this.workspace.newPath('file-');
    this.made.push(path);
    return path;
  }
}
