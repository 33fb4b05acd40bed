import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { whileListening } from '../base/abort.js';
import { usageError } from '../base/failure.js';
import { log } from '../base/log.js';
import { signalGroup } from '../base/process-group.js';
import { Channel, type Listener } from './channel.js';
import { asChild, type Child, type Exit, Supervisor } from './supervisor.js';
import type { Workspace } from './workspace.js';

export type Environment = Readonly<Record<string, string>>;

/** How a run of the user's code ended. */
export type Ending =
  /** A fragment ran to its last line, or `main` returned. The process may live on. */
  { kind: 'returned'; status: number } | Exit | { kind: 'interrupted' };

export interface ProcessLaunch {
  argv: readonly string[];
  cwd: string;
  environment: Environment;
  /** The program becomes a supervisor, and the process to follow is its child. */
  isSupervised?: boolean;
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
    private readonly workspace: Workspace,
    private readonly channel: Channel,
    private readonly child: Child,
    private readonly supervisor: Supervisor | undefined,
  ) {
    workspace.adopt(child.pid);
    this.ended = child.exit.then(async (exit): Promise<Ending> => {
      this.hasExited = true;
      if (this.wasInterrupted) this.kill();
      await channel.close();
      workspace.prune();
      return this.wasInterrupted ? { kind: 'interrupted' } : exit;
    });
  }

  static async start(workspace: Workspace, launch: ProcessLaunch, listener: Listener): Promise<NativeProcess> {
    const [program = '', ...args] = launch.argv;
    log('command', { command: launch.argv, cwd: launch.cwd });
    const channel = await Channel.open(workspace, listener);
    try {
      const spawned = spawn(program, args, {
        cwd: launch.cwd,
        env: { ...launch.environment, ICUDA_CHANNEL: channel.path },
        stdio: [...channel.streams, launch.isSupervised ? 'pipe' : 'ignore'],
        detached: true,
      });
      if (spawned.pid === undefined) throw (await once(spawned, 'error'))[0];
      const child = asChild(spawned, spawned.pid);
      if (!launch.isSupervised) return new NativeProcess(workspace, channel, child, undefined);
      workspace.adopt(child.pid);
      const supervisor = new Supervisor(child, spawned.stdio[3] as Readable);
      return new NativeProcess(workspace, channel, await supervisor.first, supervisor);
    } catch (error) {
      await channel.close();
      if (!existsSync(launch.cwd)) throw usageError(`The notebook's folder, ${launch.cwd}, is gone. Use %cd.`);
      throw usageError(`${program} could not be started: ${(error as NodeJS.ErrnoException).code ?? String(error)}`);
    } finally {
      channel.release();
    }
  }

  get isAlive(): boolean {
    return !this.hasExited && !this.wasInterrupted;
  }

  /** `ask` has this process fork, with a new channel, and gives the pid. Undefined if no living process came of it. */
  async fork(
    ask: (channel: string) => Promise<number | undefined>,
    listener: Listener,
    options: { hasPipes: boolean },
  ): Promise<NativeProcess | undefined> {
    const { workspace, supervisor } = this;
    if (!supervisor || !this.isAlive || workspace.isDisposed) return undefined;
    const channel = await Channel.open(workspace, listener, options);
    const child = await supervisor.follow(() => ask(channel.path)).finally(() => channel.release());
    if (child) return new NativeProcess(workspace, channel, child, supervisor);
    await channel.close();
    return undefined;
  }

  flush(): void {
    this.channel.flush();
  }

  /** Waits for `work`, and ends the process if `signal` aborts first. */
  until<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    return whileListening(signal, () => this.interrupt(), work);
  }

  signal(name: NodeJS.Signals): void {
    if (this.isAlive) signalGroup(this.child.pid, name);
  }

  /** Kills the process and its children. */
  kill(): void {
    signalGroup(this.child.pid, 'SIGKILL');
  }

  private interrupt(): void {
    if (!this.isAlive) return;
    this.wasInterrupted = true;
    signalGroup(this.child.pid, 'SIGINT');
    const timer = setTimeout(() => this.kill(), graceMilliseconds);
    void this.ended.then(() => clearTimeout(timer));
  }
}
