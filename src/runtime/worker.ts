import { z } from 'zod';
import type { Ending } from '../session/monitor/types.js';
import type { NativeMessage, Reply } from './protocol/message.js';
import { type Environment, type Launch, type Listener, WatchedProcess } from './process.js';
import type { Workspace } from './workspace.js';

const done = z.object({ status: z.number() });

function deferred<T>() {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}

/** The native process that loads cells' libraries: native/runner/main.cpp. It does one call at a time. */
export class Worker {
  private process: WatchedProcess | undefined;
  private listener: Listener | undefined;
  /** Holds the reply to the worker's next request for work. */
  private order = deferred<Reply>();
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
  static async start(workspace: Workspace, launch: Launch, idle: Listener['answer']): Promise<Worker> {
    const worker = new Worker(launch.cwd, launch.environment);
    const process = await WatchedProcess.start(workspace, launch, {
      output: (name, text) => worker.printed(name, text),
      answer: (fact) => worker.answer(fact, idle),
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

  /** Calls its `extern "C" void NAME(const std::vector<std::string>&)`. An abort ends the process. */
  call(name: string, args: readonly string[], listener: Listener, signal: AbortSignal): Promise<Ending> {
    return this.send([name, ...args], listener, signal);
  }

  /** Has it exit by itself. */
  finish(listener: Listener, signal: AbortSignal): Promise<Ending> {
    return this.send([], listener, signal);
  }

  /** Passes on what has changed of these since it last heard, so that a cell's own chdir or setenv stands. */
  async enter(cwd: string, environment: Environment, listener: Listener, signal: AbortSignal): Promise<void> {
    const changed = Object.entries(environment).filter(([name, value]) => this.environment[name] !== value);
    const unset = Object.keys(this.environment).filter((name) => !(name in environment));
    const args = [cwd === this.cwd ? '' : cwd, ...changed.map((pair) => pair.join('=')), ...unset];
    [this.cwd, this.environment] = [cwd, environment];
    if (args.some(Boolean)) await this.call('icuda_enter', args, listener, signal);
  }

  kill(): void {
    if (this.isAlive) this.process?.kill();
    this.wasKilled = true;
  }

  private send(order: Reply, listener: Listener, signal: AbortSignal): Promise<Ending> {
    const work = this.busy.then(async () => {
      if (this.early) listener.output('stderr', this.early);
      this.early = '';
      if (this.lastEnding || !this.process) return this.lastEnding ?? ({ kind: 'exited', status: 1 } as const);
      this.listener = listener;
      const ending = new Promise<Ending>((resolve) => (this.onEnd = resolve));
      this.order.resolve(order);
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

  private async answer(fact: NativeMessage, idle: Listener['answer']): Promise<Reply | undefined> {
    if (fact.kind === 'worker.ready') {
      const order = await this.order.promise;
      this.order = deferred();
      return order;
    }
    if (fact.kind !== 'worker.done') return (this.listener?.answer ?? idle)(fact);
    this.process?.flush();
    // An interrupt that came too late to stop the call still ends the process.
    if (this.process?.isAlive) this.onEnd({ kind: 'returned', status: done.safeParse(fact.fields).data?.status ?? 0 });
    return undefined;
  }
}
