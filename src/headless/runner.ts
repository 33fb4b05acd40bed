// Runs one notebook's cells through a kernel, filling in their outputs.
import { z } from 'zod';
import { Failure } from '../base/failure.js';
import { kernelspec, languageInfo } from '../jupyter/identity.js';
import type { KernelClient } from './client.js';
import { Collector } from './collector.js';
import { textOf, type Cell, type Notebook, type Output } from './notebook.js';

/** An interrupted cell is undone, which takes time. A kernel that is still silent after this long is given up. */
const graceSeconds = 120;

export interface RunOptions {
  allowErrors?: boolean;
  /** For each cell. */
  timeoutSeconds?: number;
  /** Aborting interrupts the running cell and skips the rest. */
  signal?: AbortSignal;
  input?(prompt: string): Promise<string | null>;
  onCell?(cell: Cell): void;
  onOutput?(output: Output): void;
}

export interface CellError {
  ename: string;
  evalue: string;
  traceback: string[];
}

export interface CellResult {
  /** Among the code cells that are meant to run, from 1. */
  number: number;
  cell: Cell;
  status: 'passed' | 'failed' | 'skipped';
  seconds: number;
  error?: CellError;
}

const reply = z.object({
  status: z.string(),
  execution_count: z.int().nullish(),
  ename: z.string().default('Aborted'),
  evalue: z.string().default('The kernel did not run the cell.'),
  traceback: z.array(z.string()).default([]),
});

const hasTag = (cell: Cell, tag: string) => cell.metadata.tags?.includes(tag) === true;

export async function runNotebook(
  notebook: Notebook,
  kernel: KernelClient,
  options: RunOptions,
): Promise<CellResult[]> {
  Object.assign(notebook.metadata, { kernelspec, language_info: languageInfo });
  const results: CellResult[] = [];
  let stopped = false;
  if (options.timeoutSeconds !== undefined) await awaitSetUp(kernel, options);
  for (const cell of notebook.cells) {
    stopped ||= options.signal?.aborted === true;
    if (cell.cell_type === 'markdown' && !stopped) options.onCell?.(cell);
    if (cell.cell_type !== 'code' || textOf(cell.source).trim() === '' || hasTag(cell, 'skip-execution')) continue;
    const number = results.length + 1;
    if (stopped) {
      results.push({ number, cell, status: 'skipped', seconds: 0 });
      continue;
    }
    options.onCell?.(cell);
    const start = performance.now();
    const { error, lost } = await runCell(cell, kernel, options);
    const failed = lost || (error !== undefined && !hasTag(cell, 'raises-exception'));
    const seconds = (performance.now() - start) / 1000;
    results.push({ number, cell, seconds, ...(failed ? { status: 'failed', error } : { status: 'passed' }) });
    stopped = lost || (failed && !options.allowErrors);
  }
  return results;
}

/** A first use builds icuda's native parts, and that is no cell's time. What goes wrong, the first cell meets again. */
async function awaitSetUp(kernel: KernelClient, { signal }: RunOptions): Promise<void> {
  const watch = watchCell(kernel, { signal });
  const execution = kernel.execute({ code: '!:', silent: true, onMessage() {} });
  await Promise.race([execution, watch.givenUp]).catch(() => undefined);
  watch.end();
}

/** `lost` means that the kernel can run nothing more. */
async function runCell(
  cell: Cell,
  kernel: KernelClient,
  options: RunOptions,
): Promise<{ error?: CellError; lost: boolean }> {
  const { input, onOutput = () => {} } = options;
  const collector = new Collector((cell.outputs = []), onOutput);
  const fail = ({ name, message }: Failure) => {
    const error = { ename: name, evalue: message, traceback: [`${name}: ${message}`] };
    collector.add({ output_type: 'error', ...error });
    return error;
  };
  const watch = watchCell(kernel, options);
  try {
    const execution = kernel.execute({
      code: textOf(cell.source),
      onMessage: (type, content) => collector.accept(type, content),
      input,
    });
    const { status, execution_count, ...error } = reply.parse(await Promise.race([execution, watch.givenUp]));
    cell.execution_count = execution_count ?? null;
    for (const output of collector.updated) onOutput(output);
    if (status !== 'ok') return { error, lost: false };
    // An interrupted shell line does not fail its cell, but running out of time does.
    if (!watch.timedOut) return { lost: false };
    return {
      error: fail(new Failure('Interrupted', `The cell ran for over ${options.timeoutSeconds} s.`)),
      lost: false,
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { error: fail(error), lost: true };
  } finally {
    watch.end();
  }
}

/** Interrupts the kernel when the cell's time is up or the run is aborted. */
function watchCell(kernel: KernelClient, { timeoutSeconds, signal }: Pick<RunOptions, 'timeoutSeconds' | 'signal'>) {
  const timers: NodeJS.Timeout[] = [];
  let giveUp: (failure: Failure) => void;
  const interrupt = () => {
    kernel.interrupt();
    const failure = new Failure('KernelDied', `The kernel did not answer an interrupt within ${graceSeconds} s.`);
    timers.push(setTimeout(() => giveUp(failure), graceSeconds * 1000));
  };
  const watch = {
    timedOut: false,
    givenUp: new Promise<never>((_, reject) => (giveUp = reject)),
    end() {
      for (const timer of timers) clearTimeout(timer);
      signal?.removeEventListener('abort', interrupt);
    },
  };
  const onTimeout = () => {
    watch.timedOut = true;
    interrupt();
  };
  if (timeoutSeconds !== undefined) timers.push(setTimeout(onTimeout, timeoutSeconds * 1000));
  signal?.addEventListener('abort', interrupt);
  return watch;
}
