import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { signalGroup } from '../base/process-group.js';

/** It cleans up when its input ends, which that does however the kernel ends, SIGKILL included. */
const reaperScript = `
  trap '' INT TERM HUP
  while read -r line; do groups=$line; done
  for group in $groups; do kill -s KILL -- "-$group"; done
  rm -rf -- "$1"`;

/** A socket's path may have 107 bytes. */
const maxFolderBytes = 70;

/** A kernel's private folder and the process groups that it started. None of them outlives the kernel. */
export class Workspace {
  readonly folder = mkdtempSync(join(Buffer.byteLength(tmpdir()) > maxFolderBytes ? '/tmp' : tmpdir(), 'icuda-'));
  private readonly groups = new Set<number>();
  private count = 0;
  private readonly reaper = spawn('/bin/sh', ['-c', reaperScript, 'icuda-reaper', this.folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  private readonly reaped = once(this.reaper, 'exit').catch(() => undefined);

  constructor() {
    this.reaper.stdin.on('error', () => {});
    this.reaper.unref();
    (this.reaper.stdin as Socket).unref();
  }

  get isDisposed(): boolean {
    return this.reaper.stdin.writableEnded;
  }

  /** A path in the folder that has not been given out before. */
  newPath(prefix = '', ending = ''): string {
    return join(this.folder, `${prefix}${++this.count}${ending}`);
  }

  adopt(group: number): void {
    this.groups.add(group);
    if (this.isDisposed) signalGroup(group, 'SIGKILL');
    this.tellReaper();
  }

  /** Forgets the groups that have emptied, since their numbers may be given to strangers. */
  prune(): void {
    for (const group of this.groups) if (!signalGroup(group, 0)) this.groups.delete(group);
    this.tellReaper();
  }

  async dispose(): Promise<void> {
    this.prune();
    this.reaper.ref();
    this.reaper.stdin.end();
    await this.reaped;
  }

  private tellReaper(): void {
    if (!this.isDisposed) this.reaper.stdin.write(`${[...this.groups].join(' ')}\n`);
  }
}
