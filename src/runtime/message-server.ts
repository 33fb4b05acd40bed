import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { log, logIgnored } from '../base/log.js';
import type { MessageKind, RawMessage, Reply } from './protocol/message.js';
import { encodeReply, FrameReader, type Frame } from './protocol/frames.js';

/** Handles one message and gives its reply. Never rejects. */
export type Answer = (message: RawMessage) => Promise<Reply | undefined>;

/** Messages whose reply may take for ever, and which therefore do not hold up later ones. */
const longWaits = new Set<string>(['cell.input', 'worker.ready'] satisfies MessageKind[]);
/** Past this many unhandled messages the sender has to wait. */
const maxBacklog = 1000;
const lingerMilliseconds = 50;

/** A Unix socket that handles the messages of a process and its children, one at a time, in the order of their arrival. */
export class MessageServer {
  private readonly server = createServer((socket) => this.serve(socket));
  private readonly sockets = new Set<Socket>();
  private queue: Promise<unknown> = Promise.resolve();
  private backlog = 0;

  constructor(private readonly answer: Answer) {}

  async listen(path: string): Promise<void> {
    await once(this.server.listen(path), 'listening');
  }

  /** Waits until the last messages of a process that has ended are handled. */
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
    socket.on('close', () => this.sockets.delete(socket)).on('error', logIgnored('talking to a native process'));
    socket.on('data', (chunk) => {
      try {
        for (const frame of reader.push(chunk)) this.enqueue(frame, socket);
      } catch (error) {
        // The user's code can write over anything, this connection's bytes included.
        logIgnored('reading a frame')(error);
        socket.destroy();
      }
    });
  }

  private enqueue({ message, wantsReply }: Frame, socket: Socket): void {
    const handle = async () => {
      log('message', message);
      const reply = await this.answer(message);
      if (reply) log('reply', { to: message.kind, reply });
      if (wantsReply && socket.writable) socket.write(encodeReply(reply ?? []));
    };
    if (++this.backlog > maxBacklog) socket.pause();
    this.queue = this.queue.then(async () => {
      if (longWaits.has(message.kind)) void handle();
      else await handle();
      if (--this.backlog === 0) for (const paused of this.sockets) paused.resume();
    });
  }
}
