import { constants, copyFileSync, rmSync } from 'node:fs';
import type { Built, Unit } from '../toolchain/types.js';
import type { Ending, Rerun } from './monitor/types.js';
import type { MessageHandlers } from '../runtime/protocol/message.js';
import type { Listener } from '../runtime/process.js';
import type { Worker } from '../runtime/worker.js';
import type { Workspace } from '../runtime/workspace.js';
import type { CellRequest } from './evaluator.js';
import type { Compiled, Environment, Fork, ForkOptions, Notebook, Outcome, RunOptions } from './notebook.js';
import { observe, plainListener } from './observe.js';
import { Overlay } from './effects/overlay.js';
import { Playback } from './effects/playback.js';
import { Recording } from './effects/recording.js';
import type { Rig } from '../device/device.js';

/** One run of one library, with all that it takes to repeat it. */
export interface Step {
  count: number;
  unit: Unit;
  /** Its library is a copy of this run's own: the loader would take a second run of one file for the first. */
  build: Built;
  /** The device that it was built for. */
  rig: Rig;
  function: 'icuda_fragment' | 'icuda_program';
  args: readonly string[];
  cwd: string;
  environment: Environment;
  recording: Recording;
}

/** What an instance needs of its notebook. */
export interface Home extends Pick<Notebook, 'cwd' | 'environment' | 'config' | 'locate'> {
  readonly workspace: Workspace;
  noteBuild(build: Built): void;
  fork(cell: CellRequest, options: ForkOptions): Promise<Instance>;
}

/** Each run numbers its variables from a base of its own, so that a replay gives them the same numbers. */
const serialsPerRun = 2 ** 24;
let runs = 0;

export function newStep(
  home: Home,
  rig: Rig,
  compiled: Compiled,
  count: number,
  args: readonly string[] | 'kept',
): Step {
  const { unit, plan } = compiled;
  home.noteBuild(compiled.build);
  const common = { count, unit, rig, cwd: home.cwd, environment: home.environment, recording: new Recording() };
  const build = ownCopy(home.workspace, compiled.build);
  if (!plan)
    return { ...common, build, function: 'icuda_program', args: ['./a.out', ...(args === 'kept' ? [] : args)] };
  const firstSerial = String(++runs * serialsPerRun);
  return {
    ...common,
    build,
    function: 'icuda_fragment',
    args: [firstSerial, args === 'kept' ? args : '', ...plan.retired],
  };
}

function ownCopy(workspace: Workspace, build: Built): Built {
  const library = workspace.newPath('icuda-cell-', '.so');
  copyFileSync(build.library, library, constants.COPYFILE_FICLONE);
  return { ...build, library };
}

/** A worker on a device, and the libraries that it has loaded. */
export class Instance implements Fork {
  private readonly builds: Built[] = [];
  /** Copies that nothing else will load. */
  private readonly leftovers: string[] = [];
  private readonly overlay: Overlay;
  private ranProgram = false;
  /** A fork's runs leave files alone and start no commands. */
  isHarmless = false;

  constructor(
    readonly rig: Rig,
    private readonly worker: Worker,
    private readonly home: Home,
    private readonly options: ForkOptions = {},
  ) {
    this.overlay = new Overlay(home.workspace);
  }

  get cpu() {
    return this.rig.cpu;
  }

  get isAlive(): boolean {
    return this.worker.isAlive && !this.ranProgram;
  }

  run(compiled: Compiled, cell: CellRequest, options: RunOptions = {}): Promise<Outcome> {
    const step = newStep(this.home, this.rig, compiled, cell.count, options.args ?? []);
    this.leftovers.push(step.build.library);
    return this.perform(step, cell, options);
  }

  async perform(step: Step, cell: CellRequest, options: RunOptions = {}): Promise<Outcome> {
    const { home, rig } = this;
    const harmless = this.isHarmless ? new Playback(this.overlay).handlers : {};
    const job = {
      rig,
      cell,
      kind: step.function === 'icuda_program' ? ('program' as const) : ('fragment' as const),
      config: home.config,
      quiet: options.quiet,
      build: step.build,
      handlers: { ...step.recording.handlers(cell), ...harmless, ...options.handlers },
      locate: home.locate.bind(home),
      builds: () => this.builds,
      rerun: this.options.wrapper || options.once ? undefined : (how: Rerun) => this.rerun(step, how),
    };
    const outcome = await observe(job, (listener) => this.start(step, step.build, listener, cell.signal));
    // A wrapper may have more to say of a fault, once it is allowed to finish.
    if (outcome.fatal && !this.options.wrapper) this.kill();
    return outcome;
  }

  /** Runs a step again, unseen and with no effect outside the process. */
  async replay(step: Step, signal: AbortSignal, handlers: MessageHandlers = {}) {
    const playback = new Playback(this.overlay, step.recording);
    const listener = plainListener(this.rig, { ...playback.handlers, ...handlers });
    const ending = await this.start(step, await this.buildHere(step, signal), listener, signal);
    return { ending, difference: playback.difference };
  }

  /** Ends a replay: files that it left open become the real ones, unless this is to stay harmless. */
  async resume(signal: AbortSignal): Promise<void> {
    if (!this.isHarmless) await this.worker.call('icuda_resume', [], plainListener(this.rig), signal);
    this.overlay.clear();
  }

  call(name: string, args: readonly string[], cell: CellRequest, handlers?: MessageHandlers): Promise<Ending> {
    return this.worker.call(name, args, plainListener(this.rig, handlers, cell), cell.signal);
  }

  async finish(cell: CellRequest): Promise<Ending> {
    const ending = await this.worker.finish(plainListener(this.rig, {}, cell), cell.signal);
    this.kill();
    return ending;
  }

  kill(): void {
    this.worker.kill();
    this.overlay.clear();
    for (const path of this.leftovers.splice(0)) rmSync(path, { force: true });
  }

  private async start(step: Step, build: Built, listener: Listener, signal: AbortSignal): Promise<Ending> {
    const environment = { ...this.rig.environment(step.environment, this.options.cpu), ...this.options.environment };
    this.builds.push(build);
    this.ranProgram ||= step.function === 'icuda_program';
    await this.worker.enter(step.cwd, environment, listener, signal);
    return this.worker.call(step.function, [build.library, ...step.args], listener, signal);
  }

  private async buildHere(step: Step, signal: AbortSignal): Promise<Built> {
    const { architecture, builder, cpu } = this.rig;
    if (step.rig.architecture === architecture && step.rig.cpu === cpu) return step.build;
    const build = await builder.build({ ...step.unit, architecture }, signal);
    if (!build.ok) throw new Error(`cell ${step.count} does not build for ${architecture}`);
    const copy = ownCopy(this.home.workspace, build);
    this.leftovers.push(copy.library);
    return copy;
  }

  private async rerun(step: Step, { wrapper, environment, handlers, signal }: Rerun): Promise<Ending> {
    const cell: CellRequest = { code: '', count: step.count, signal, emit() {} };
    let fork: Instance | undefined;
    try {
      fork = await this.home.fork(cell, { wrapper, environment, empty: step.function === 'icuda_program' });
      const { ending } = await fork.replay(step, signal, handlers);
      await fork.finish(cell);
      return ending;
    } catch {
      // The diagnosis goes on without a rerun.
      return { kind: 'interrupted' };
    } finally {
      fork?.kill();
    }
  }
}
