// Runs a cell under checks, in copies of the notebook's process, before it runs for real.
import { explainInterrupt } from '../../diagnose/crash.js';
import { Failure } from '../../base/failure.js';
import type { CellEvent, CellRequest } from '../../session/evaluator.js';
import type { Compiled, Fork, Notebook } from '../../session/notebook.js';
import { toFailure } from '../../session/monitor/run-monitor.js';
import { Resolver } from '../../session/monitor/resolver.js';
import { Sanitizer, type SanitizerTool } from '../../session/monitor/sanitizer.js';

const mostEvents = 1000;
const pollMilliseconds = 250;
const tools: readonly SanitizerTool[] = ['memcheck', 'synccheck', 'racecheck', 'initcheck'];

/** Makes several runs of a cell look like one: input is asked for once, and output is shown once. */
export class Rehearsal {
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

export async function checkOnCpu(rehearsal: Rehearsal, compiled: Compiled): Promise<void> {
  const { notebook } = rehearsal;
  const fork = await notebook.fork(rehearsal.request(), {
    onCpu: true,
    cpu: { sanitize: true },
    empty: !compiled.plan,
  });
  try {
    const { failure, fatal } = await fork.run(compiled, rehearsal.request(), { quiet: true });
    // A call that merely failed will do so again in the real run, where its cell keeps its effects.
    if (failure && (fatal || !failure.name.startsWith('cuda'))) rehearsal.fail(failure);
  } finally {
    fork.kill();
  }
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
async function runUnder(sanitizer: Sanitizer, rehearsal: Rehearsal, compiled: Compiled, seconds: number) {
  const { notebook, cell } = rehearsal;
  const { wrapper, environment, log } = sanitizer;
  const resolver = new Resolver((await notebook.device()).toolkit, notebook);
  const stop = new AbortController();
  const signal = AbortSignal.any([cell.signal, stop.signal]);
  const timers = [stopAtFinding(sanitizer, stop)];
  let fork: Fork | undefined;
  try {
    fork = await notebook
      .fork(rehearsal.request(signal), { wrapper, environment, empty: !compiled.plan })
      .catch(async (error: unknown) => {
        if (cell.signal.aborted || !(await sanitizer.reports()).length) throw error;
        return undefined;
      });
    if (!fork || (await sanitizer.reports()).length) return undefined;

    timers.push(setTimeout(() => stop.abort(), seconds * 1000));
    const request = rehearsal.request(signal);
    const { ending } = await fork.run(compiled, request, { quiet: true, handlers: log.handlers });
    // The cell's library goes with the fork, so its lines are looked up first.
    const state = await sanitizer.state(resolver);
    await fork.finish(request);
    return { ending, state, found: await sanitizer.diagnosis(resolver) };
  } finally {
    timers.forEach(clearTimeout);
    fork?.kill();
  }
}

/** False if compute-sanitizer cannot tell, because its findings on earlier cells would hide those on this one. */
export async function checkOnGpu(
  rehearsal: Rehearsal,
  compiled: Compiled,
  program: string,
  seconds: number,
): Promise<boolean> {
  for (const tool of tools) {
    const sanitizer = await Sanitizer.prepare(program, tool);
    try {
      const run = await runUnder(sanitizer, rehearsal, compiled, seconds);
      if (!run) return false;
      if (run.found) rehearsal.fail(toFailure(run.found));
      const refusal = await sanitizer.refusal();
      if (refusal) {
        const details = ['`%%sanitize --cpu` checks the cell on the CPU device.'];
        throw new Failure('Unsupported', `compute-sanitizer does not work here: ${refusal}`, { details });
      }
      if (run.ending.kind !== 'interrupted') continue;
      const { signal } = sanitizer.log;
      const call = signal?.call ? { name: signal.call, words: signal.words } : undefined;
      const stopped = explainInterrupt({ state: run.state, call });
      const reason = `${tool} had not finished after ${seconds} s. Check a smaller problem, raise --timeout, or use --cpu, which names a barrier that hangs.`;
      const details = [...(rehearsal.cell.signal.aborted ? [] : [reason]), ...stopped.details];
      rehearsal.fail(toFailure({ ...stopped, details }));
    } finally {
      await sanitizer.dispose();
    }
  }
  return true;
}
