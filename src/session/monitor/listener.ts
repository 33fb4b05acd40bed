import { Failure } from '../../base/failure.js';
import { log, logIgnored, reportBug } from '../../base/log.js';
import type { Device } from '../../device/device.js';
import type { Listener } from '../../runtime/channel.js';
import { deliver, type MessageContext, type MessageHandlers } from '../../runtime/protocol/message.js';
import type { CellRequest } from '../evaluator.js';

/** Passes a process's output to `context`, and its messages to `handlers`. An exception in one fails the cell. */
export function listen(handlers: MessageHandlers, context: MessageContext): Listener {
  return {
    output: (name, text) => context.emit({ kind: 'stream', name, text }),
    async answer(message) {
      try {
        return await deliver(message, handlers, context);
      } catch (error) {
        if (error instanceof Failure) return void context.fail(error);
        log('internal-error', { during: `handling ${message.kind}`, error });
        const details = error instanceof Error && error.stack ? [error.stack] : [];
        const sentence = `The fault is icuda's own: handling ${message.kind} failed`;
        return void context.fail(new Failure('InternalError', sentence, { details }));
      }
    },
  };
}

/** No cell reports these. A bug is thrown from a later task, since the process still waits for its reply. */
function failUnseen(failure: Failure): void {
  if (failure.name === 'InternalError') queueMicrotask(() => reportBug('serving an unmonitored process', failure));
  else logIgnored('serving an unmonitored process')(failure);
}

/** For code that is not monitored, such as a replay. The device's own messages still need their replies. */
export function plainListener(device: Device, handlers: MessageHandlers = {}, cell?: Pick<CellRequest, 'emit'>) {
  const context = { emit: cell?.emit ?? (() => {}), fail: failUnseen, report() {}, locate: () => undefined };
  return listen({ ...device.handlers, ...handlers }, context);
}
