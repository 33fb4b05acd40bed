import pLimit from 'p-limit';
import type { Dealer, Router, Subscriber, XPublisher } from 'zeromq';
import { logIgnored } from '../base/log.js';
import type { Message, Wire } from './wire.js';

/** Sends and receives messages over one socket. Sends are queued, because zeromq allows only one pending send. */
export class Channel {
  private readonly enqueue = pLimit(1);

  constructor(
    private readonly socket: Router | Dealer | XPublisher | Subscriber,
    private readonly wire: Wire,
  ) {}

  send(message: Message): void {
    const frames = this.wire.encode(message);
    // A send fails only if the socket closes under it.
    this.enqueue(async () => {
      if (!this.socket.closed && 'send' in this.socket) await this.socket.send(frames);
    }).catch(logIgnored('sending a Jupyter message'));
  }

  /** Passes each valid message to `handle`, until the channel is closed. */
  async receive(handle: (message: Message) => void): Promise<void> {
    for await (const frames of this.socket) {
      const message = this.wire.decode(frames);
      if (typeof message === 'string') console.error(`icuda: dropped a message, because ${message}.`);
      else handle(message);
    }
  }

  close(): Promise<void> {
    return this.enqueue(() => this.socket.close());
  }
}
