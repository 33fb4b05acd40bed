import { whileListening } from '../base/abort.js';
import type { Sockets } from './sockets.js';
import type { Message } from './wire.js';

/** Ctrl-D. The protocol has no end of input, and by convention this answer means it. */
export const endOfInput = '\x04';

/** Asks the client that sent a request for lines of input. */
export class Prompter {
  private waiting: { question: Message; answer(line: string | null): void } | undefined;

  constructor(private readonly sockets: Sockets) {
    void sockets.stdin.receive((reply) => this.accept(reply));
  }

  /** Asks for a line. Null is end of file, which is also the result if `signal` aborts or another question is asked. */
  ask(prompt: string, request: Message, signal: AbortSignal): Promise<string | null> {
    this.cancel();
    if (signal.aborted) return Promise.resolve(null);
    const question = this.sockets.wire.compose('input_request', { prompt, password: false }, request);
    const answered = new Promise<string | null>((answer) => (this.waiting = { question, answer }));
    this.sockets.stdin.send(question);
    return whileListening(signal, () => this.cancel(), answered);
  }

  /** Ends a pending question with end of file, as when its cell has finished. */
  cancel(): void {
    this.answer(null);
  }

  private answer(line: string | null): void {
    this.waiting?.answer(line);
    this.waiting = undefined;
  }

  private accept({ header, parent, content }: Message): void {
    if (!this.waiting || header.msg_type !== 'input_reply') return;
    // Some clients name no parent, and some the execute request. Any other parent marks a stale answer.
    const { question } = this.waiting;
    if (![undefined, question.header.msg_id, question.parent.msg_id].includes(parent.msg_id)) return;
    if ('value' in content && typeof content.value === 'string')
      this.answer(content.value === endOfInput ? null : content.value);
  }
}
