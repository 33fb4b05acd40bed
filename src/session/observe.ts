// Follows one stretch of native code: shows what it prints, hands its facts to their owners, and gets the verdict.
import { renderCpuActivity } from '../device/cpu/device.js';
import { displayHandlers } from '../features/show/handlers.js';
import { Failure } from '../base/failure.js';
import { formatSeconds } from '../render/units.js';
import type { Built } from '../toolchain/types.js';
import type { Ending, Subject } from './monitor/types.js';
import type { MessageContext, MessageHandlers } from '../runtime/protocol/message.js';
import type { Listener } from '../runtime/process.js';
import type { Config } from './config.js';
import type { CellRequest } from './evaluator.js';
import type { Outcome } from './notebook.js';
import type { Rig } from '../device/device.js';

export interface Observation extends Omit<Subject, 'signal' | 'emit'> {
  rig: Rig;
  cell: CellRequest;
  config: Config;
  handlers: MessageHandlers;
  quiet?: boolean;
  build?: Built;
}

const methodNames = { cached: 'from the cache', fast: 'fast build', plain: 'plain nvcc' };

const deafContext: MessageContext = { emit() {}, fail() {}, report() {}, locate: () => undefined };

function listen(handlers: MessageHandlers, context: MessageContext): Listener {
  return {
    output: (name, text) => context.emit({ kind: 'stream', name, text }),
    async answer(fact) {
      try {
        return Object.hasOwn(handlers, fact.kind) ? await handlers[fact.kind]?.(fact, context) : undefined;
      } catch (error) {
        const details = error instanceof Error && error.stack ? [error.stack] : [];
        const sentence = `The fault is icuda's own: handling ${fact.kind} failed`;
        context.fail(error instanceof Failure ? error : new Failure('InternalError', sentence, { details }));
        return undefined;
      }
    },
  };
}

/** For code that is not watched. The CPU device still needs its answers. */
export function plainListener(rig: Rig, handlers: MessageHandlers = {}, cell?: CellRequest): Listener {
  const context = cell ? { ...deafContext, emit: cell.emit } : deafContext;
  return listen({ ...rig.cpu?.handlers, 'cpu.checking': () => undefined, ...handlers }, context);
}

export async function observe(job: Observation, run: (listener: Listener) => Promise<Ending>): Promise<Outcome> {
  const { rig, cell, config, kind, locate, builds, rerun } = job;
  const watch = rig.watch.begin({
    kind,
    locate,
    builds,
    rerun,
    signal: cell.signal,
    emit: (event) => cell.emit(event),
  });
  let notLoaded: Failure | undefined;
  const handlers: MessageHandlers = {
    'worker.failed': ({ fields }) =>
      void (notLoaded = new Failure('CompileError', `the cell was built but does not load: ${String(fields.reason)}`)),
    ...displayHandlers(),
    ...rig.cpu?.handlers,
    ...watch.handlers,
    ...job.handlers,
  };

  rig.cpu?.takeActivity();
  const started = performance.now();
  const ending = await run(listen(handlers, watch.context));
  const seconds = (performance.now() - started) / 1000;
  const activity = rig.cpu?.takeActivity();
  const verdict = await watch.finish(ending);
  const table = (footer: string) => (activity ? renderCpuActivity(activity, footer) : verdict.table(footer));

  if (!job.quiet) {
    const notice = verdict.usedDevice ? rig.takeNotice() : undefined;
    const notes = config.notes === 'on' ? verdict.notes : [];
    const timings = config.timings === 'on' ? table(footerOf(job.build, seconds)) : undefined;
    for (const data of [notice, timings, ...notes]) if (data) cell.emit({ kind: 'display', data });
  }
  const { usedDevice, fatal, notes } = verdict;
  return { failure: notLoaded ?? verdict.failure, fatal, usedDevice, notes, table, ending, seconds };
}

function footerOf(build: Built | undefined, seconds: number): string {
  const built = build ? `compiled in ${formatSeconds(build.seconds)} (${methodNames[build.method]}) · ` : '';
  return `${built}host time ${formatSeconds(seconds)}`;
}
