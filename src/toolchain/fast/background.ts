import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { cachePath, packagePath } from '../../base/paths.js';
import { lockFile, writeRecord } from '../store.js';
import type { PrepareTask } from './prepare.js';

/** Cells come first. But on a busy machine the lowest priority would starve the very work that relieves it. */
export const niceness = 6;

/** Runs a command for as long as its own input is open, and then removes the folders whose names start with $0. */
const whileInputLasts = `
  exec 3<&0
  setsid "$@" </dev/null 3<&- & job=$!
  { read -r _ <&3; kill -s KILL -- "-$job" "$job"; } & guard=$!
  wait "$job"
  kill "$guard"
  rm -rf -- "$0"*`;

/** What a cell has asked for comes next, ahead of what is only expected. */
export type Priority = 'next' | 'last';

/** Has preludes prepared, one at a time for the whole cache, by processes that end when this one does. */
export class Background {
  private waiting: PrepareTask[] = [];
  private isBusy = false;
  private isDisposed = false;

  isWaiting({ entry }: PrepareTask): boolean {
    return this.waiting.some((task) => task.entry === entry);
  }

  add(task: PrepareTask, priority: Priority): void {
    const others = this.waiting.filter(({ entry }) => entry !== task.entry);
    if (priority === 'next') this.waiting = [task, ...others];
    else if (!this.isWaiting(task)) this.waiting.push(task);
    if (!this.isBusy) void this.work();
  }

  /** The task that has been started is left to finish. */
  dispose(): void {
    this.isDisposed = true;
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    // Without it, builds are only slower.
    for (let task; !this.isDisposed && (task = this.waiting.shift());) await runPreparer(task).catch(() => undefined);
    this.isBusy = false;
  }
}

async function runPreparer(task: PrepareTask): Promise<void> {
  const path = join(task.entry, 'task.json');
  writeRecord(path, task);
  const preparer = [process.execPath, '--max-semi-space-size=64', packagePath('dist/toolchain/fast/preparer.js'), path];
  const prefix = `p${randomBytes(6).toString('hex')}`;
  const env = { ...process.env, ICUDA_CACHE: cachePath(), ICUDA_SCRATCH_PREFIX: prefix };
  const command = ['flock', lockFile('preparing'), 'nice', '-n', String(niceness), ...preparer];
  const keeper = spawn('/bin/sh', ['-c', whileInputLasts, cachePath('scratch', prefix), ...command], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  keeper.unref();
  (keeper.stdin as Socket | null)?.on('error', () => undefined).unref();
  await once(keeper, 'exit');
}
