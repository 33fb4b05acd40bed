// The notebook as cells and magics see it: it ties compiling, running and state together.
import { lossesBetween } from '../diagnose/losses.js';
import { Failure, type Place, type SourceLine } from '../base/failure.js';
import type { Plan } from '../language/emit/unit.js';
import type { Scope } from '../language/scope/scope.js';
import type { ParsedCell } from '../language/syntax/parse.js';
import type { Magic } from './magic.js';
import { renderNote } from '../render/note.js';
import type { Built } from '../toolchain/types.js';
import type { Answer } from '../runtime/message-server.js';
import { WatchedProcess } from '../runtime/process.js';
import { Spare } from '../runtime/spare.js';
import { Worker } from '../runtime/worker.js';
import { Workspace } from '../runtime/workspace.js';
import { Compilation } from './compiler.js';
import { defaultConfig } from './config.js';
import { dispatch } from './dispatch.js';
import type { CellRequest } from './evaluator.js';
import { type Home, Instance, newStep } from './instance.js';
import { StateManager } from './state-manager.js';
import type * as api from './notebook.js';
import { observe, plainListener } from './observe.js';
import { Recording } from './effects/recording.js';
import type { Rig } from '../device/device.js';
import { Rigs } from '../device/devices.js';
import { Sources } from './sources.js';

export class Hub implements api.Notebook, Home {
  readonly workspace = new Workspace();
  readonly folder = this.workspace.folder;
  readonly builds: Built[] = [];
  readonly keeper = new StateManager(async () => this.start(await this.rigs.current()));
  environment = { ...process.env } as api.Environment;
  flags: readonly string[] = [];
  config = defaultConfig;

  private readonly spare = new Spare();
  /** The process of a program that has ended. Tearing its device context down would hold up the reply. */
  private spent: Instance | undefined;
  private readonly sources = new Sources();
  private readonly owned = new Map<unknown, object>();
  /** The scope that each fragment was compiled in, and the way to compile it in another. */
  private readonly origins = new WeakMap<api.Compiled, { scope: Scope; again(): Promise<api.Compiled> }>();

  constructor(
    readonly magics: readonly Magic[],
    public cwd: string,
    readonly rigs = new Rigs(),
    readonly home = cwd,
  ) {}

  get scope(): Scope {
    return this.keeper.scope;
  }

  device(): Promise<Rig> {
    return this.rigs.current();
  }

  /** Gets a process ready for the next cell. Whatever goes wrong here, that cell will meet and report. */
  async prepareSpare(): Promise<void> {
    this.replaceSpent();
    const rig = await this.rigs.current().catch(() => undefined);
    if (rig && !this.workspace.isDisposed) this.spare.prepare(this.spareKey(rig), () => this.startWorker(rig));
  }

  async useGpu(ordinal: number, cell: CellRequest): Promise<void> {
    if (!(await this.rigs.useGpu(ordinal))) return;
    this.keeper.drop();
    await this.keeper.live(cell);
  }

  locate(lines: readonly SourceLine[]): Place | undefined {
    return this.sources.locate(lines, this.cwd);
  }

  wroteFile(path: string, cell: CellRequest, firstLine: number): void {
    this.sources.addFile(path, cell, firstLine);
  }

  noteBuild(build: Built): void {
    this.builds.push(build);
  }

  execute(code: string, cell: CellRequest): Promise<void> {
    this.replaceSpent();
    return dispatch(code, cell, this);
  }

  async parse(code: string, cell: CellRequest, scope = this.scope): Promise<ParsedCell> {
    const setting = { rig: await this.rigs.for(cell), cwd: this.cwd, flags: this.flags, showsNotes: false };
    return new Compilation(code, cell, scope, setting, this.sources).parse();
  }

  async compile(code: string, cell: CellRequest, options: api.CompileOptions = {}): Promise<api.Compiled> {
    const rig = await this.rigs.for(cell, options.onCpu);
    const { scope, cwd } = this;
    const flags = [...this.flags, ...(options.flags ?? [])];
    const setting = { rig, cwd, flags, showsNotes: this.config.notes === 'on' };
    const compiled = await new Compilation(code, cell, scope, setting, this.sources).run(options);
    this.origins.set(compiled, { scope, again: () => this.compile(code, cell, options) });
    return compiled;
  }

  async run(compiled: api.Compiled, cell: CellRequest, options: api.RunOptions = {}): Promise<void> {
    const { failure, fatal } = compiled.plan
      ? await this.runFragment(compiled, compiled.plan, cell, options)
      : await this.runProgram(compiled, cell, options);
    if (!failure) return;
    if (fatal || this.config.errors === 'fail' || !/^(cuda|CU)/.test(failure.name)) throw failure;
    this.showFailure(failure, cell);
  }

  async live(cell: CellRequest): Promise<Instance> {
    await this.rigs.for(cell);
    return this.keeper.live(cell);
  }

  async fork(cell: CellRequest, options: api.ForkOptions = {}): Promise<Instance> {
    const instance = await this.start(await this.rigs.for(cell, options.onCpu), options);
    instance.isHarmless = true;
    try {
      if (!options.empty) await this.keeper.copyInto(instance, cell);
      return instance;
    } catch (error) {
      instance.kill();
      throw error;
    }
  }

  async command(argv: readonly string[], cell: CellRequest, options: api.CommandOptions = {}): Promise<api.Outcome> {
    const job = await this.commandJob(cell, options);
    const launch = {
      argv,
      cwd: this.cwd,
      environment: job.rig.environment({ ...this.environment, ...options.environment }),
    };
    return observe(job, async (listener) => {
      const process = await WatchedProcess.start(this.workspace, launch, listener);
      return process.until(process.ended, cell.signal);
    });
  }

  async watch(cell: CellRequest, work: (answer: Answer) => Promise<void>): Promise<api.Outcome> {
    return observe(await this.commandJob(cell, {}), async ({ answer }) => {
      await work(answer);
      return { kind: 'exited', status: 0 };
    });
  }

  private async commandJob(cell: CellRequest, options: api.CommandOptions) {
    return {
      rig: await this.rigs.for(cell),
      cell,
      kind: 'command' as const,
      config: this.config,
      quiet: options.quiet,
      handlers: { ...new Recording().handlers(cell), ...options.handlers },
      locate: (lines: readonly SourceLine[]) => this.locate(lines),
      builds: () => [],
    };
  }

  showFailure({ name, headline, details }: Failure, cell: CellRequest): void {
    cell.emit({ kind: 'display', data: renderNote(`${name}: ${headline}`, 'bad', details) });
  }

  own<T extends object>(create: (notebook: api.Notebook) => T): T {
    if (!this.owned.has(create)) this.owned.set(create, create(this));
    return this.owned.get(create) as T;
  }

  async dispose(): Promise<void> {
    const disposables = [...this.owned.values()] as { dispose?(): unknown }[];
    await Promise.allSettled(disposables.map(async (owned) => owned.dispose?.()));
    this.rigs.dispose();
    this.keeper.drop();
    this.replaceSpent();
    this.spare.dispose();
    await this.workspace.dispose();
  }

  private async runProgram(compiled: api.Compiled, cell: CellRequest, options: api.RunOptions): Promise<api.Outcome> {
    const instance = await this.start(await this.rigs.for(cell));
    try {
      return await instance.run(compiled, cell, options);
    } finally {
      this.replaceSpent(instance);
    }
  }

  private replaceSpent(next?: Instance): void {
    this.spent?.kill();
    this.spent = next;
  }

  private async runFragment(
    compiled: api.Compiled,
    plan: Plan,
    cell: CellRequest,
    options: api.RunOptions,
  ): Promise<Pick<api.Outcome, 'failure' | 'fatal'>> {
    const { keeper } = this;
    const rig = await this.rigs.for(cell);
    // Definitions alone need no state, so they do not set off a long replay.
    const instance = keeper.isDormant && plan.sequence.isEmpty ? undefined : await keeper.live(cell);
    const origin = this.origins.get(compiled);
    if (origin && origin.scope !== this.scope) {
      const again = await origin.again();
      return this.runFragment(again, again.plan ?? plan, cell, options);
    }

    const step = newStep(this, rig, compiled, cell.count, 'kept');
    const outcome = await instance?.perform(step, cell, options);
    if (outcome?.fatal) {
      const remarks = await keeper.undo(step, cell);
      const { name, message, place, details } =
        outcome.failure ?? new Failure('ExitStatus', 'the cell ended its process');
      return { fatal: true, failure: new Failure(name, message, { place, details: [...details, ...remarks] }) };
    }
    const before = this.scope;
    keeper.commit(step, plan, outcome?.seconds ?? 0);
    for (const text of lossesBetween(before, this.scope, plan)) {
      cell.emit({ kind: 'display', data: renderNote(text, 'warning') });
    }
    return outcome ?? { fatal: false };
  }

  private spareKey(rig: Rig): string {
    return JSON.stringify([rig.gpu?.uuid, this.environment]);
  }

  private async start(rig: Rig, options: api.ForkOptions = {}): Promise<Instance> {
    this.replaceSpent();
    const start = () => this.startWorker(rig, options);
    const isSpecial = options.wrapper ?? options.environment ?? options.cpu ?? options.onCpu;
    return new Instance(rig, await (isSpecial ? start() : this.spare.take(this.spareKey(rig), start)), this, options);
  }

  private startWorker(rig: Rig, { wrapper = [], environment, cpu }: api.ForkOptions = {}): Promise<Worker> {
    const launch = {
      argv: [...wrapper, rig.parts.worker],
      cwd: this.folder,
      environment: { ...rig.environment(this.environment, cpu), ...environment },
    };
    return Worker.start(this.workspace, launch, plainListener(rig).answer);
  }
}
