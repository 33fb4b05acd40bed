// A kernel as a process: however it ends, the evaluator is disposed of first.
import { readConnection } from './connection.js';
import type { CreateEvaluator } from './executor.js';
import { Kernel } from './kernel.js';
import { bindSockets } from './sockets.js';

/** Jupyter kills a kernel 5 s after asking it to shut down. */
const closingMilliseconds = 4000;
const parentPollMilliseconds = 500;

export async function runKernelProcess(connectionFile: string, createEvaluator: CreateEvaluator): Promise<void> {
  const sockets = await bindSockets(await readConnection(connectionFile));
  let ending = false;
  const end = (status: number) => {
    if (ending) return;
    ending = true;
    setTimeout(() => process.exit(status), closingMilliseconds);
    void kernel.close().finally(() => process.exit(status));
  };
  const kernel = new Kernel(createEvaluator, sockets, () => end(0));

  process.on('SIGINT', () => kernel.interrupt());
  process.on('SIGTERM', () => end(0));
  process.on('SIGHUP', () => end(0));
  process.on('uncaughtException', (error) => {
    console.error('icuda: the kernel is ending on a fault of its own.', error);
    end(1);
  });
  // The log's reader may go away before the kernel does.
  process.stderr.on('error', () => {});
  watchLauncher(() => end(0));
}

function watchLauncher(onGone: () => void): void {
  const launcher = Number(process.env.JPY_PARENT_PID);
  if (!(launcher > 1)) return;
  // A dead parent can linger as a zombie, but its children get a new parent at once.
  const isGone = process.ppid === launcher ? () => process.ppid !== launcher : () => !exists(launcher);
  setInterval(() => isGone() && onGone(), parentPollMilliseconds).unref();
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
