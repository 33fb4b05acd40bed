// The client's side of the Jupyter protocol, over zeromq.
import { randomUUID } from 'node:crypto';
import { Dealer, Subscriber } from 'zeromq';
import { z } from 'zod';
import { Channel } from '../jupyter/channel.js';
import { addressOf, type Connection } from '../jupyter/connection.js';
import { endOfInput } from '../jupyter/prompter.js';
import { Wire, type Message } from '../jupyter/wire.js';
import type { Execution } from './client.js';

type Listener = Partial<Pick<Execution, 'onMessage' | 'input'>>;

interface PendingRequest extends Listener {
  onReply(content: object): void;
  onIdle(): void;
}

const status = z.object({ execution_state: z.string() });
const inputRequest = z.object({ prompt: z.string() });

export class SocketClient {
  private readonly wire: Wire;
  private readonly sockets;
  private readonly channels;
  private readonly pending = new Map<string | undefined, PendingRequest>();
  private readonly welcomed: Promise<void>;

  constructor(connection: Connection) {
    this.wire = new Wire(connection.key, connection.signature_scheme.slice('hmac-'.length));
    // Reconnect quickly: the kernel is not listening yet, and the default waits 100 ms between tries.
    const common = { linger: 0, reconnectInterval: 5 };
    // The kernel addresses stdin requests with the shell socket's routing id, so they share one.
    const routingId = randomUUID();
    const dealer = () => new Dealer({ ...common, routingId });
    this.sockets = { shell: dealer(), control: dealer(), stdin: dealer(), iopub: new Subscriber(common) };
    this.sockets.iopub.subscribe();
    const open = (name: 'shell' | 'control' | 'stdin' | 'iopub') => {
      this.sockets[name].connect(addressOf(connection, name));
      return new Channel(this.sockets[name], this.wire);
    };
    this.channels = { iopub: open('iopub'), stdin: open('stdin'), control: open('control'), shell: open('shell') };

    const onReply = (reply: Message) => this.pending.get(reply.parent.msg_id)?.onReply(reply.content);
    void this.channels.shell.receive(onReply);
    void this.channels.control.receive(onReply);
    void this.channels.stdin.receive((question) => void this.answer(question));
    this.welcomed = new Promise((resolve) => {
      void this.channels.iopub.receive((message) => {
        resolve();
        this.deliver(message);
      });
    });
  }

  /** Resolves once no output can be missed, and both request channels have answered. */
  async connected(): Promise<void> {
    await this.welcomed;
    await Promise.all([
      this.request('shell', 'kernel_info_request', {}),
      this.request('control', 'kernel_info_request', {}),
    ]);
  }

  execute(execution: Execution): Promise<object> {
    const { code, input, silent = false } = execution;
    const content = { code, silent, allow_stdin: input !== undefined, stop_on_error: false };
    return this.request('shell', 'execute_request', content, execution);
  }

  /** Resolves to the reply's content. The reply and `idle` come in either order, and this waits for both. */
  async request(channel: 'shell' | 'control', type: string, content: object, listener: Listener = {}): Promise<object> {
    const message = this.wire.compose(type, content);
    const request: PendingRequest = { ...listener, onReply() {}, onIdle() {} };
    const reply = new Promise<object>((resolve) => (request.onReply = resolve));
    const idle = new Promise<void>((resolve) => (request.onIdle = resolve));
    this.pending.set(message.header.msg_id, request);
    this.channels[channel].send(message);
    await Promise.all([reply, idle]);
    this.pending.delete(message.header.msg_id);
    return reply;
  }

  close(): void {
    for (const socket of Object.values(this.sockets)) socket.close();
  }

  private deliver({ header, parent, content }: Message): void {
    const request = this.pending.get(parent.msg_id);
    request?.onMessage?.(header.msg_type, content);
    if (header.msg_type === 'status' && status.parse(content).execution_state === 'idle') request?.onIdle();
  }

  private async answer(question: Message): Promise<void> {
    const line = await this.pending.get(question.parent.msg_id)?.input?.(inputRequest.parse(question.content).prompt);
    this.channels.stdin.send(this.wire.compose('input_reply', { value: line ?? endOfInput }, question));
  }
}
