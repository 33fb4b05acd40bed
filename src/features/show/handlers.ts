// The way in from icuda.h. A call is a conversation: the native side sends the arguments, and then does one job on
// the arrays for each reply, until a reply is empty.
import { Failure } from '../../base/failure.js';
import type { NativeMessage, MessageContext, MessageHandlers, Reply } from '../../runtime/protocol/message.js';
import type { ArrayView } from './array.js';
import type { Work } from './jobs.js';
import type { Verdict } from './verdict.js';

export interface DisplayOptions {
  /** Takes the verdicts of icuda::compare, which then draws nothing and fails no cell. */
  onVerdict?: (verdict: Verdict, got: ArrayView) => void;
}

export function displayHandlers(options: DisplayOptions = {}): MessageHandlers {
  let current: { call: NativeMessage; work: Work<void> } | undefined;

  async function advance(fact: NativeMessage, context: MessageContext): Promise<Reply | undefined> {
    if (!current) return undefined;
    const { call, work } = current;
    try {
      const step = await work.next(fact);
      if (!step.done) return step.value;
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      context.fail(error, call);
    }
    current = undefined;
    return undefined;
  }

  return {
    'display.call': async (call, context) => {
      const { perform } = await import('./call.js');
      current = { call, work: perform(call, (event) => context.emit(event), options.onVerdict) };
      return advance(call, context);
    },
    'display.answer': advance,
  };
}
