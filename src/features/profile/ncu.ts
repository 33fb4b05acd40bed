// Runs a cell under Nsight Compute, in a copy of the notebook: ncu must start the process that it profiles.
import { randomUUID } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Failure } from '../../base/failure.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Compiled, Fork, Notebook } from '../../session/notebook.js';
import { ncuArguments, readCounters, troubleIn, type KernelCounters } from './counters.js';

export type Profiled = { kernels: KernelCounters[] } | { sentence: string; advice: string[] };

const missing: Profiled = {
  sentence: "There are no counters, since Nsight Compute's ncu was not found.",
  advice: [
    'It comes with the full CUDA toolkit, and by itself: conda install -c conda-forge nsight-compute',
    'Put ncu on PATH before Jupyter starts.',
  ],
};

export class Profiler {
  private readonly logFile: string;
  private readonly quiet: CellRequest;
  private fork: Fork | undefined;
  private trouble: Profiled | undefined;
  /** What ncu prints itself, which may tell why it did not start. */
  private printed = '';

  constructor(
    private readonly notebook: Notebook,
    private readonly cell: CellRequest,
    private readonly compiled: Compiled,
  ) {
    this.logFile = join(notebook.folder, `ncu-${randomUUID()}.csv`);
    const emit: CellRequest['emit'] = (event) => {
      if (event.kind === 'stream') this.printed = (this.printed + event.text).slice(-4096);
    };
    this.quiet = { ...cell, emit, input: undefined };
  }

  /** Call it before the cell runs, while the notebook is as the cell will find it. */
  async prepare(): Promise<void> {
    const ncu = (await this.notebook.device()).toolkit.tool('ncu');
    if (!ncu) return void (this.trouble = missing);
    await this.attempt(async () => {
      const wrapper = [ncu, ...ncuArguments(this.logFile)];
      // ncu writes numbers as the locale does.
      this.fork = await this.notebook.fork(this.quiet, {
        wrapper,
        environment: { LC_ALL: 'C' },
        empty: !this.compiled.plan,
      });
    });
  }

  async profile(): Promise<Profiled> {
    const { fork, quiet } = this;
    await this.attempt(async () => {
      await fork?.call('icuda_start_profiler', [], quiet);
      const outcome = await fork?.run(this.compiled, quiet, { quiet: true });
      await fork?.finish(quiet);
      if (outcome?.failure) throw outcome.failure;
    });
    const log = await readFile(this.logFile, 'utf8').catch(() => '');
    const kernels = readCounters(log);
    if (kernels.some(({ seconds }) => seconds > 0)) return { kernels };
    const said = `${log}\n${this.printed}`;
    return said.includes('==ERROR==') ? troubleIn(said) : (this.trouble ?? troubleIn(said));
  }

  async dispose(): Promise<void> {
    this.fork?.kill();
    await rm(this.logFile, { force: true });
  }

  /** The cell itself is not at fault if its copy fails, as it does where the GPU cannot hold the data twice. */
  private async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Failure) || this.cell.signal.aborted) throw error;
      this.trouble = {
        sentence: 'There are no counters, since the cell could not be run again under ncu.',
        advice: [error.headline],
      };
    }
    if (this.cell.signal.aborted) throw new Failure('Interrupted', 'profiling was interrupted');
  }
}
