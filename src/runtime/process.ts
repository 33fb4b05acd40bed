import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { whileListening } from '../base/abort.js';
import { usageError } from '../base/failure.js';
import { log } from '../base/log.js';
import { signalGroup } from '../base/process-group.js';
import { type Answer, MessageServer } from './message-server.js';
import { OutputPipe } from './output-pipe.js';
import type { Workspace } from './workspace.js';

export type Environment = Readonly<Record<string, string>>;

/** How a run of the user's code ended. */
export type Ending =
  /** A fragment ran to its last line, or `main` returned. The process may live on. */
  | { kind: 'returned'; status: number }
  | { kind: 'exited'; status: number }
  | { kind: 'killed'; signal: NodeJS.Signals }
  | { kind: 'interrupted' };

export interface ProcessLaunch {
  argv: readonly string[];
  cwd: string;
  environment: Environment;
}

export interface Listener {
  output(name: 'stdout' | 'stderr', text: string): void;
  answer: Answer;
}

/** Time for a process to say where it was interrupted. */
const graceMilliseconds = 500;

/** A child process in its own process group, whose output and messages go to a listener. */
export class NativeProcess {
  /** Resolves once all that it printed and sent has been passed on. */
  readonly ended: Promise<Ending>;
  private wasInterrupted = false;
  private hasExited = false;

  private constructor(
    private readonly group: number,
    private readonly pipes: readonly OutputPipe[],
    child: ChildProcess,
    cleanUp: () => Promise<void>,
  ) {
    this.ended = once(child, 'exit').then(async (): Promise<Ending> => {
      this.hasExited = true;
      if (this.wasInterrupted) this.kill();
      await cleanUp();
      this.flush();
      if (this.wasInterrupted) return { kind: 'interrupted' };
      const { signalCode: signal, exitCode } = child;
      return signal ? { kind: 'killed', signal } : { kind: 'exited', status: exitCode ?? 0 };
    });
  }

  static async start(workspace: Workspace, launch: ProcessLaunch, listener: Listener): Promise<NativeProcess> {
    const [program = '', ...args] = launch.argv;
    log('command', { command: launch.argv, cwd: launch.cwd });
    const channel = workspace.newPath();
    const paths = ['in', 'out', 'err'].map((ending) => `${channel}.${ending}`);
    await promisify(execFile)('mkfifo', ['--', ...paths]);

    const pipes: OutputPipe[] = [];
    const server = new MessageServer((message) => {
      for (const pipe of pipes) pipe.drain();
      return listener.answer(message);
    });
    const cleanUp = async () => {
      await server.close();
      for (const path of paths) rmSync(path, { force: true });
      workspace.prune();
    };
    await server.listen(`${channel}.sock`);
    pipes.push(new OutputPipe(`${channel}.out`, (text) => listener.output('stdout', text)));
    pipes.push(new OutputPipe(`${channel}.err`, (text) => listener.output('stderr', text)));
    // Nothing ever writes to it: a process that has libicuda.so asks for its input, and any other finds none.
    const input = openSync(`${channel}.in`, constants.O_RDONLY | constants.O_NONBLOCK);

    try {
      const child = spawn(program, args, {
        cwd: launch.cwd,
        env: { ...launch.environment, ICUDA_CHANNEL: channel },
        stdio: [input, ...pipes.map(({ writeEnd }) => writeEnd)],
        detached: true,
      });
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
      workspace.adopt(child.pid);
      return new NativeProcess(child.pid, pipes, child, cleanUp);
    } catch (error) {
      await cleanUp();
      if (!existsSync(launch.cwd)) throw usageError(`The notebook's folder, ${launch.cwd}, is gone. Use %cd.`);
      throw usageError(`${program} could not be started: ${(error as NodeJS.ErrnoException).code ?? String(error)}`);
    } finally {
      closeSync(input);
      for (const pipe of pipes) pipe.release();
    }
  }

  get isAlive(): boolean {
    return !this.hasExited && !this.wasInterrupted;
  }

  flush(): void {
    for (const pipe of this.pipes) pipe.flush();
  }

  /** Waits for `work`, and ends the process if `signal` aborts first. */
  until<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    return whileListening(signal, () => this.interrupt(), work);
  }

  /** Kills the process and its children. */
  kill(): void {
    signalGroup(this.group, 'SIGKILL');
  }

  private interrupt(): void {
    if (!this.isAlive) return;
    this.wasInterrupted = true;
    signalGroup(this.group, 'SIGINT');
    const timer = setTimeout(() => this.kill(), graceMilliseconds);
    void this.ended.then(() => clearTimeout(timer));
  }
}
