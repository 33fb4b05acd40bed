// A bare client for tests. It keeps every message that it receives, and can send what no real client would.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Dealer, Subscriber } from 'zeromq';
import { privateConnection } from '../../../src/headless/local-kernel.js';
import { Channel } from '../../../src/jupyter/channel.js';
import { addressOf, type Connection } from '../../../src/jupyter/connection.js';
import { Wire, type Message } from '../../../src/jupyter/wire.js';
import { packagePath } from '../../../src/base/paths.js';

export const fakeKernel = [process.execPath, packagePath('test/system/jupyter/fake-kernel.js')] as const;

export type Received = Message & { type: string; content: Record<string, unknown> };

export class Peer {
  readonly received: Received[] = [];
  readonly wire;
  readonly sockets;
  private readonly arrivals = new EventEmitter();

  constructor(readonly connection: Connection) {
    this.wire = new Wire(connection.key);
    const options = { linger: 0, reconnectInterval: 5, sendTimeout: 0, routingId: randomUUID() };
    const iopub = new Subscriber({ linger: 0, reconnectInterval: 5 });
    iopub.subscribe();
    this.sockets = { shell: new Dealer(options), control: new Dealer(options), stdin: new Dealer(options), iopub };
    for (const name of ['stdin', 'iopub', 'control', 'shell'] as const) {
      this.sockets[name].connect(addressOf(connection, name));
      void new Channel(this.sockets[name], this.wire).receive((message) => {
        this.received.push({ ...message, type: message.header.msg_type, content: { ...message.content } });
        this.arrivals.emit('message');
      });
    }
    onTestFinished(() => Object.values(this.sockets).forEach((socket) => socket.close()));
  }

  send(channel: 'shell' | 'control' | 'stdin', type: string, content: object = {}, parent?: Message): Message {
    const message = this.wire.compose(type, content, parent);
    void this.sockets[channel].send(this.wire.encode(message));
    return message;
  }

  execute(code: string, more: object = {}): Message {
    return this.send('shell', 'execute_request', { code, ...more });
  }

  causedBy(request: Message): Received[] {
    return this.received.filter((message) => message.parent.msg_id === request.header.msg_id);
  }

  async until(find: () => Received | undefined): Promise<Received> {
    for (;;) {
      const found = find();
      if (found) return found;
      await once(this.arrivals, 'message');
    }
  }

  first(type: string, request: Message): Promise<Received> {
    return this.until(() => this.causedBy(request).find((message) => message.type === type));
  }

  /** Waits for the reply and `idle`. `outputs` is what iopub carried, status and the echo of the code aside. */
  async finish(request: Message) {
    const reply = await this.first(request.header.msg_type.replace('_request', '_reply'), request);
    await this.until(() => this.causedBy(request).find((message) => message.content.execution_state === 'idle'));
    const outputs = this.causedBy(request).filter(
      ({ type }) => !/^(status|execute_input|input_request)$|_reply$/.test(type),
    );
    const stdout = outputs.map(({ content }) => (content.name === 'stdout' ? content.text : '')).join('');
    return { reply: reply.content, outputs, stdout };
  }

  run(code: string, more: object = {}) {
    return this.finish(this.execute(code, more));
  }

  async ask(type: string, content: object = {}) {
    return (await this.finish(this.send('shell', type, content))).reply;
  }
}

/** Starts a kernel process that ends with the calling test, and connects to it. */
export async function startKernel([program, ...args]: readonly [string, ...string[]] = fakeKernel, env: object = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'icuda-test-'));
  const connection = privateConnection(folder);
  const file = join(folder, 'connection.json');
  writeFileSync(file, JSON.stringify(connection));
  const child = spawn(program, [...args, file], { cwd: folder, stdio: 'ignore', env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  });
  const peer = new Peer(connection);
  await peer.until(() => peer.received.find((message) => message.type === 'iopub_welcome'));
  await peer.ask('kernel_info_request');
  return { peer, child, exited, folder };
}
