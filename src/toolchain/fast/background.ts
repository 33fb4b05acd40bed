import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { log, logIgnored } from '../../base/log.js';
import { cachePath, packagePath } from '../../base/paths.js';
import { lockFile, writeRecord } from '../store.js';
import { reportError } from './errors.js';
import type { PrepareTask } from './prepare.js';

/** The preparer's niceness. Cells come first, but the lowest priority would starve it on a busy machine. */
export const niceness = 6;

/** A shell script that runs a command until its own stdin closes, then removes the folders that start with $0. */
const supervisorScript = `
  exec 3<&0
  setsid "$@" </dev/null 3<&- & job=$!
  { read -r _ <&3; kill -s KILL -- "-$job" "$job"; } & guard=$!
  wait "$job"
  kill "$guard"
  rm -rf -- "$0"*`;

/** A task's place in the queue: `next` if a cell needs it, `last` for a warm-up. */
export type Priority = 'next' | 'last';

/** Prepares preludes in background processes, one at a time for the whole cache. They end when this process does. */
export class Background {
  private waiting: PrepareTask[] = [];
  private readonly oneAtATime = pLimit(1);
  private isDisposed = false;

  isWaiting({ entry }: PrepareTask): boolean {
    return this.waiting.some((task) => task.entry === entry);
  }

  add(task: PrepareTask, priority: Priority): void {
    const others = this.waiting.filter(({ entry }) => entry !== task.entry);
    if (priority === 'next') this.waiting = [task, ...others];
    else if (!this.isWaiting(task)) this.waiting.push(task);
    this.oneAtATime(() => this.runNext()).catch(reportError('preparing headers in the background'));
  }

  /** Starts no more tasks. A running one is left to finish. */
  dispose(): void {
    this.isDisposed = true;
  }

  private async runNext(): Promise<void> {
    const task = this.waiting.shift();
    if (task && !this.isDisposed) await runPreparer(task);
  }
}

async function runPreparer(task: PrepareTask): Promise<void> {
  const path = join(task.entry, 'task.json');
  writeRecord(path, task);
  const preparer = [process.execPath, '--max-semi-space-size=64', packagePath('dist/toolchain/fast/preparer.js'), path];
  const prefix = `p${randomBytes(6).toString('hex')}`;
  const env = { ...process.env, ICUDA_CACHE: cachePath(), ICUDA_SCRATCH_PREFIX: prefix };
  const command = ['flock', lockFile('preparing'), 'nice', '-n', String(niceness), ...preparer];
  log('command', { command });
  const supervisor = spawn('/bin/sh', ['-c', supervisorScript, cachePath('scratch', prefix), ...command], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  supervisor.unref();
  (supervisor.stdin as Socket | null)?.on('error', logIgnored('writing to the preparer')).unref();
  await once(supervisor, 'exit');
}
