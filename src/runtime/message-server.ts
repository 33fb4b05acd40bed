import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { NativeMessage, Reply } from './protocol/message.js';
import { encodeReply, FrameReader, type Frame } from './protocol/frames.js';

/** Never rejects. */
export type Answer = (fact: NativeMessage) => Promise<Reply | undefined>;

/** Their answers may take for ever, so they do not hold up other facts. */
const longWaits = new Set(['input', 'worker.ready']);
/** Past this many unhandled facts the sender has to wait. */
const maxBacklog = 1000;
const lingerMilliseconds = 50;

/** Hands over the facts of a process and its children, one at a time, in the order of their arrival. */
export class MessageServer {
  private readonly server = createServer((socket) => this.serve(socket));
  private readonly sockets = new Set<Socket>();
  private queue: Promise<unknown> = Promise.resolve();
  private backlog = 0;

  constructor(private readonly answer: Answer) {}

  async listen(path: string): Promise<void> {
    await once(this.server.listen(path), 'listening');
  }

  /** Handles what a process that has ended sent last. */
  async settle(): Promise<void> {
    // One turn of the event loop accepts a connection, and the next reads it.
    for (let turn = 0; turn < 3; turn++) await setImmediate();
    await this.queue;
  }

  async close(): Promise<void> {
    await this.settle();
    // A child that was left running may hold its connection open.
    const closed = Promise.all([...this.sockets].map((socket) => new Promise((done) => socket.once('close', done))));
    if (this.sockets.size) await Promise.race([closed, setTimeout(lingerMilliseconds)]);
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
    await this.queue;
  }

  private serve(socket: Socket): void {
    const reader = new FrameReader();
    this.sockets.add(socket);
    socket.on('close', () => this.sockets.delete(socket)).on('error', () => {});
    socket.on('data', (chunk) => {
      try {
        for (const frame of reader.push(chunk)) this.enqueue(frame, socket);
      } catch {
        // The user's code can write over anything, this connection's bytes included.
        socket.destroy();
      }
    });
  }

  private enqueue({ fact, wantsReply }: Frame, socket: Socket): void {
    const handle = async () => {
      const reply = await this.answer(fact);
      if (wantsReply && socket.writable) socket.write(encodeReply(reply ?? []));
    };
    if (++this.backlog > maxBacklog) socket.pause();
    this.queue = this.queue.then(async () => {
      if (longWaits.has(fact.kind)) void handle();
      else await handle();
      if (--this.backlog === 0) for (const paused of this.sockets) paused.resume();
    });
  }
}
