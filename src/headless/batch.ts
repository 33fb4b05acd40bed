// Runs many notebooks, each in its own Jupyter kernel, on whichever host is free next.
import pLimit from 'p-limit';
import { Failure } from '../base/failure.js';
import type { KernelClient, KernelHost } from './client.js';
import type { Notebook } from './notebook.js';
import { runNotebook, type CellResult, type RunOptions } from './runner.js';

export interface NotebookResult {
  file: string;
  host?: string;
  cells: CellResult[];
  /** Why the notebook could not be read, run or saved. */
  problem?: Failure;
}

export interface Task {
  file: string;
  notebook: Notebook;
}

export interface BatchOptions extends RunOptions {
  /** How many notebooks run at once on each host. */
  jobs: number;
  onDone(task: Task, result: NotebookResult): Promise<void>;
  /** A host could not start a kernel and is not used again. The others take over. */
  onHostLost(failure: Failure): void;
}

export async function runBatch(
  tasks: readonly Task[],
  hosts: readonly KernelHost[],
  options: BatchOptions,
): Promise<void> {
  const queue = [...tasks];
  const usable = new Set(hosts);

  async function runNext(host: KernelHost): Promise<void> {
    const task = usable.has(host) && !options.signal?.aborted && queue.shift();
    if (!task) return;
    const result = { file: task.file, host: host.name };
    let kernel: KernelClient;
    try {
      kernel = await host.start(task.file);
    } catch (problem) {
      if (!(problem instanceof Failure)) throw problem;
      if (usable.size > 1 && usable.delete(host)) options.onHostLost(problem);
      if (usable.has(host)) await options.onDone(task, { ...result, cells: [], problem });
      else queue.unshift(task);
      return;
    }
    try {
      await options.onDone(task, { ...result, cells: await runNotebook(task.notebook, kernel, options) });
    } finally {
      await kernel.stop();
    }
  }

  // Repeated, because a lost host may put its notebook back after the others have found the queue empty.
  while (queue.length > 0 && !options.signal?.aborted) {
    const limits = [...usable].map((host) => ({ host, limit: pLimit(options.jobs) }));
    // Every host gets a turn for each notebook. Turns that find the queue empty do nothing.
    await Promise.all(queue.flatMap(() => limits.map(({ host, limit }) => limit(runNext, host))));
  }
}

export function hasFailed({ cells, problem }: NotebookResult): boolean {
  return problem !== undefined || cells.some((cell) => cell.status !== 'passed');
}
