import { log } from '../base/log.js';
import { type Ending, type Environment, type Listener, NativeProcess, type ProcessLaunch } from './process.js';
import { symbolOf } from './protocol/header.js';
import type { MessageKind, RawMessage, Reply, WorkerCall } from './protocol/message.js';
import { messages } from './protocol/table.js';
import type { Workspace } from './workspace.js';

/** The process that loads cells' libraries. It does one call at a time, and an abort during one ends it. */
export interface Worker {
  readonly isAlive: boolean;
  call(name: WorkerCall, args: readonly string[], listener: Listener, signal: AbortSignal): Promise<Ending>;
  /** Sets the folder and environment. Only changes are sent, so a cell's own chdir or setenv is kept. */
  enter(cwd: string, environment: Environment, listener: Listener, signal: AbortSignal): Promise<void>;
  /** Lets the process exit by itself. */
  finish(listener: Listener, signal: AbortSignal): Promise<Ending>;
  kill(): void;
}

function deferred<T>() {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}

/** A Worker that is the program in native/worker. */
export class NativeWorker implements Worker {
  private process: NativeProcess | undefined;
  private listener: Listener | undefined;
  /** Holds the reply to the worker's next request for work. */
  private nextCall = deferred<Reply>();
  private onEnd: (ending: Ending) => void = () => {};
  private lastEnding: Ending | undefined;
  private wasKilled = false;
  private busy: Promise<unknown> = Promise.resolve();
  /** What it printed before its first call, which may explain why it did not start. */
  private early = '';

  private constructor(
    private cwd: string,
    private environment: Environment,
  ) {}

  /** Resolves at once: the worker makes its device context while the first cell compiles. */
  static async start(workspace: Workspace, launch: ProcessLaunch, idle: Listener['answer']): Promise<Worker> {
    const worker = new NativeWorker(launch.cwd, launch.environment);
    const process = await NativeProcess.start(workspace, launch, {
      output: (name, text) => worker.printed(name, text),
      answer: (message) => worker.answer(message, idle),
    });
    worker.process = process;
    void process.ended.then((ending) => {
      process.kill();
      worker.onEnd((worker.lastEnding = ending));
    });
    return worker;
  }

  get isAlive(): boolean {
    return !this.wasKilled && Boolean(this.process?.isAlive);
  }

  call(name: WorkerCall, args: readonly string[], listener: Listener, signal: AbortSignal): Promise<Ending> {
    log('call', { name, args });
    return this.send([symbolOf(name), ...args], listener, signal);
  }

  finish(listener: Listener, signal: AbortSignal): Promise<Ending> {
    return this.send([], listener, signal);
  }

  async enter(cwd: string, environment: Environment, listener: Listener, signal: AbortSignal): Promise<void> {
    const changed = Object.entries(environment).filter(([name, value]) => this.environment[name] !== value);
    const unset = Object.keys(this.environment).filter((name) => !(name in environment));
    const args = [cwd === this.cwd ? '' : cwd, ...changed.map((pair) => pair.join('=')), ...unset];
    [this.cwd, this.environment] = [cwd, environment];
    if (args.some(Boolean)) await this.call('enter', args, listener, signal);
  }

  kill(): void {
    if (this.isAlive) this.process?.kill();
    this.wasKilled = true;
  }

  private send(nextCall: Reply, listener: Listener, signal: AbortSignal): Promise<Ending> {
    const work = this.busy.then(async () => {
      if (this.early) listener.output('stderr', this.early);
      this.early = '';
      if (this.lastEnding || !this.process) return this.lastEnding ?? ({ kind: 'exited', status: 1 } as const);
      this.listener = listener;
      const ending = new Promise<Ending>((resolve) => (this.onEnd = resolve));
      this.nextCall.resolve(nextCall);
      try {
        return await this.process.until(ending, signal);
      } finally {
        this.listener = undefined;
      }
    });
    this.busy = work;
    return work;
  }

  private printed(name: 'stdout' | 'stderr', text: string): void {
    if (this.listener) this.listener.output(name, text);
    else if (name === 'stderr') this.early = (this.early + text).slice(-4096);
  }

  private async answer(message: RawMessage, idle: Listener['answer']): Promise<Reply | undefined> {
    const kind = message.kind as MessageKind;
    if (kind === 'worker.ready') {
      const nextCall = await this.nextCall.promise;
      this.nextCall = deferred();
      return nextCall;
    }
    if (kind !== 'worker.done') return (this.listener?.answer ?? idle)(message);
    this.process?.flush();
    // An interrupt that came too late to stop the call still ends the process.
    const status = messages[kind].safeParse(message.fields).data?.status ?? 0;
    if (this.process?.isAlive) this.onEnd({ kind: 'returned', status });
    return undefined;
  }
}
