// Runs a cell under checks, in copies of the notebook's process, before it runs for real.
import { Failure } from '../../base/failure.js';
import { explainInterrupt } from '../../diagnose/crash.js';
import type { CellEvent } from '../../render/cell-event.js';
import type { CellRequest } from '../../session/evaluator.js';
import { Resolver } from '../../session/monitor/resolver.js';
import { toFailure } from '../../session/monitor/run-monitor.js';
import { Sanitizer, type SanitizerTool } from '../../session/monitor/sanitizer.js';
import type { Compiled, Notebook } from '../../session/notebook.js';

const mostEvents = 1000;
const pollMilliseconds = 250;
const tools: readonly SanitizerTool[] = ['memcheck', 'synccheck', 'racecheck', 'initcheck'];

/** Makes several runs of a cell look like one: input is asked for once, and output is shown once. */
export class SanitizerRuns {
  private readonly answers: Promise<string | null>[] = [];
  private events: CellEvent[] = [];

  constructor(
    readonly notebook: Notebook,
    readonly cell: CellRequest,
  ) {}

  request(signal = this.cell.signal): CellRequest {
    const { input } = this.cell;
    const events: CellEvent[] = (this.events = []);
    let asked = 0;
    return {
      ...this.cell,
      signal,
      emit: (event) => void (event.kind === 'stream' && events.length < mostEvents && events.push(event)),
      input: input && ((prompt) => (this.answers[asked++] ??= input(prompt))),
    };
  }

  /** Shows what the last run printed. */
  fail(failure: Failure): never {
    for (const event of this.events) this.cell.emit(event);
    throw failure;
  }
}

export async function checkOnCpu(runs: SanitizerRuns, compiled: Compiled): Promise<void> {
  const options = { cpu: { sanitize: true }, quiet: true };
  const { failure, fatal } = await runs.notebook.commands.runIsolated(compiled, runs.request(), options);
  // A call that merely failed will do so again in the real run, where its cell keeps its effects.
  if (failure && (fatal || !failure.name.startsWith('cuda'))) runs.fail(failure);
}

/** Aborts once the log has a finding: one is enough, and the kernel may never end, or find millions more. */
function stopAtFinding(sanitizer: Sanitizer, stop: AbortController): NodeJS.Timeout {
  let wasFound = false;
  return setInterval(() => {
    if (wasFound) stop.abort();
    void sanitizer.reports().then((reports) => (wasFound = reports.length > 0));
  }, pollMilliseconds);
}

/** Undefined if the cells that make the state have findings of their own. */
async function runUnder(sanitizer: Sanitizer, runs: SanitizerRuns, compiled: Compiled, seconds: number) {
  const { notebook, cell } = runs;
  const { wrapper, environment, log } = sanitizer;
  const stop = new AbortController();
  const request = runs.request(AbortSignal.any([cell.signal, stop.signal]));
  const timers = [stopAtFinding(sanitizer, stop)];
  const hasFindings = async () => (await sanitizer.reports()).length > 0;
  let hasStarted = false;
  const beforeRun = async () => {
    if (await hasFindings()) throw new Error('earlier cells have findings');
    hasStarted = true;
    timers.push(setTimeout(() => stop.abort(), seconds * 1000));
  };
  try {
    const options = { wrapper, environment, handlers: log.handlers, quiet: true, beforeRun };
    return (await notebook.commands.runIsolated(compiled, request, options)).ending;
  } catch (error) {
    if (hasStarted || cell.signal.aborted || !(await hasFindings())) throw error;
    return undefined;
  } finally {
    timers.forEach(clearTimeout);
  }
}

/** False if compute-sanitizer cannot tell, because its findings on earlier cells would hide those on this one. */
export async function checkOnGpu(
  runs: SanitizerRuns,
  compiled: Compiled,
  program: string,
  seconds: number,
): Promise<boolean> {
  for (const tool of tools) {
    const sanitizer = await Sanitizer.prepare(program, tool);
    try {
      const ending = await runUnder(sanitizer, runs, compiled, seconds);
      if (!ending) return false;
      const resolver = new Resolver(compiled.device.toolkit, runs.notebook);
      const found = await sanitizer.diagnosis(resolver);
      if (found) runs.fail(toFailure(found));
      const startError = await sanitizer.startError();
      if (startError) {
        const details = ['`%%sanitize --cpu` checks the cell on the CPU device.'];
        throw new Failure('Unsupported', `compute-sanitizer does not work here: ${startError}`, { details });
      }
      if (ending.kind !== 'interrupted') continue;
      const { signal } = sanitizer.log;
      const call = signal?.call ? { name: signal.call, words: signal.words } : undefined;
      const stopped = explainInterrupt({ state: await sanitizer.state(resolver), call });
      const reason = `${tool} had not finished after ${seconds} s. Check a smaller problem, raise --timeout, or use --cpu, which names a barrier that hangs.`;
      const details = [...(runs.cell.signal.aborted ? [] : [reason]), ...stopped.details];
      runs.fail(toFailure({ ...stopped, details }));
    } finally {
      await sanitizer.dispose();
    }
  }
  return true;
}
