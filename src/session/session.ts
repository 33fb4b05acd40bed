import { Editor } from '../features/editor/editor.js';
import { Failure } from '../base/failure.js';
import { completeness } from '../language/syntax/completeness.js';
import { magics } from '../app.js';
import type { Bundle } from '../render/bundle.js';
import { type Evaluator, outcomeOf } from './evaluator.js';
import { Hub } from './hub.js';
import { peek } from '../features/notebook/variable-values.js';
import { practise } from './warm-up.js';

/** Returns at once, and prepares the toolchain and the device behind that. */
export function createSession(cwd = process.cwd()): Evaluator {
  const hub = new Hub(magics, cwd);
  const closing = new AbortController();
  let isRunning = false;
  const device = hub.device();
  device.then(({ builder, architecture }) => builder.warmUp(architecture)).catch(() => undefined);
  void hub.prepareSpare();
  const idle = new AbortController();
  device.then((rig) => practise(rig, idle.signal)).catch(() => undefined);

  const valueOf = async (name: string) => (isRunning ? undefined : (await peek(hub.keeper.current, [name])).get(name));
  const editorWith = (includeDirs: readonly string[]) =>
    new Editor({ scope: () => hub.scope, magics, includeDirs, valueOf });
  const editor = hub.rigs.toolkit().then(
    ({ includeDirs }) => editorWith(includeDirs),
    () => editorWith([]),
  );

  /** IPython's `name?`, which is neither C++ nor Python. */
  async function helpFor(code: string): Promise<Bundle | undefined> {
    const [, before, name = '', after] = /^(\?*)(%*[\w:.]+)(\?*)$/.exec(code.trim()) ?? [];
    return before || after ? (await editor).inspect(name, name.length, 1) : undefined;
  }

  return {
    async execute(request) {
      const signal = AbortSignal.any([request.signal, closing.signal]);
      isRunning = true;
      idle.abort();
      try {
        const help = await helpFor(request.code);
        if (help) request.emit({ kind: 'display', data: help });
        else await hub.execute(request.code, { ...request, signal });
        return { status: 'ok' };
      } catch (error) {
        if (error instanceof Failure) return outcomeOf(error);
        if (signal.aborted) return outcomeOf(new Failure('Interrupted', 'the cell was interrupted'));
        throw error;
      } finally {
        isRunning = false;
        // After the reply has gone out, since starting a process holds up the event loop.
        setTimeout(() => void hub.prepareSpare(), 10);
      }
    },
    isComplete: completeness,
    complete: async (code, cursor) => (await editor).complete(code, cursor),
    inspect: async (code, cursor, detail) => (await editor).inspect(code, cursor, detail),
    async dispose() {
      closing.abort();
      idle.abort();
      await hub.dispose();
    },
  };
}
