// What connects a native process to the kernel: a socket for its messages, and named pipes for its standard streams.
import { execFile } from 'node:child_process';
import { closeSync, constants, openSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { type Answer, MessageServer } from './message-server.js';
import { OutputPipe } from './output-pipe.js';
import type { Workspace } from './workspace.js';

export interface Listener {
  output(name: 'stdout' | 'stderr', text: string): void;
  answer: Answer;
}

const pipeEndings = ['.in', '.out', '.err'];

export class Channel {
  /** Standard input, output and error, for the process to inherit. */
  readonly streams: number[] = [];
  private readonly pipes: OutputPipe[] = [];
  private readonly server = new MessageServer((message) => {
    for (const pipe of this.pipes) pipe.drain();
    return this.listener.answer(message);
  });

  private constructor(
    /** The paths of the socket and the pipes begin with this. */
    readonly path: string,
    private readonly listener: Listener,
  ) {}

  /** A snapshot prints nothing, so it is spared the time that pipes take to make. */
  static async open(workspace: Workspace, listener: Listener, { hasPipes = true } = {}): Promise<Channel> {
    const channel = new Channel(workspace.newPath(), listener);
    if (hasPipes) await channel.openPipes();
    await channel.server.listen(`${channel.path}.sock`);
    return channel;
  }

  /** Call once the process has the streams, or has failed to start. */
  release(): void {
    for (const stream of this.streams.splice(0)) closeSync(stream);
  }

  flush(): void {
    for (const pipe of this.pipes) pipe.flush();
  }

  async close(): Promise<void> {
    await this.server.close();
    for (const ending of pipeEndings) rmSync(this.path + ending, { force: true });
    this.flush();
  }

  private async openPipes(): Promise<void> {
    const { path, pipes, listener } = this;
    await promisify(execFile)('mkfifo', ['--', ...pipeEndings.map((ending) => path + ending)]);
    pipes.push(new OutputPipe(`${path}.out`, (text) => listener.output('stdout', text)));
    pipes.push(new OutputPipe(`${path}.err`, (text) => listener.output('stderr', text)));
    // Nothing ever writes to it: a process that has libicuda.so asks for its input, and any other finds none.
    const input = openSync(`${path}.in`, constants.O_RDONLY | constants.O_NONBLOCK);
    this.streams.push(input, ...pipes.map(({ writeEnd }) => writeEnd));
  }
}
