// What a magic may do with the notebook that it runs in.
import type { CpuDevice } from '../device/cpu/device.js';
import type { Failure, Place, SourceLine } from '../base/failure.js';
import type { GpuDevice } from '../device/gpu/probe.js';
import type { Plan } from '../language/emit/unit.js';
import type { Scope } from '../language/scope/scope.js';
import type { ParsedCell } from '../language/syntax/parse.js';
import type { Magic } from './magic.js';
import type { Built, Toolkit, Unit } from '../toolchain/types.js';
import type { Ending, Verdict } from './monitor/types.js';
import type { Answer } from '../runtime/message-server.js';
import type { MessageHandlers } from '../runtime/protocol/message.js';
import type { Config } from './config.js';
import type { CellRequest } from './evaluator.js';

export type Environment = Readonly<Record<string, string>>;

/** Where cells run. */
export interface Device {
  toolkit: Toolkit;
  /** Undefined on the CPU device. */
  gpu: GpuDevice | undefined;
  /** Such as `sm_90`. */
  architecture: string;
  /** Folders to link against before the toolkit's: the CPU device's stand-ins. */
  libraryDirs: readonly string[];
  /** The user's environment, with what makes a process watched and puts it on this device. */
  environment(user: Environment): Environment;
}

export interface CompileOptions {
  /** Texts of which only the definitions count. They are added to the scope, in order, before the code. */
  preludes?: readonly string[];
  /** After the notebook's own. */
  flags?: readonly string[];
  /** Builds it as a program that sees nothing of the notebook, wherever its `main` is. */
  alone?: boolean;
  /** Builds for the CPU device even where there is a GPU. */
  onCpu?: boolean;
}

export interface Compiled {
  unit: Unit;
  build: Built;
  /** Undefined for a program. */
  plan: Plan | undefined;
}

export interface RunOptions {
  /** They take the place of the usual handlers of the same kinds. */
  handlers?: MessageHandlers;
  /** A program's arguments. */
  args?: readonly string[];
  /** Leaves out the notes and the table under the cell. */
  quiet?: boolean;
  /** A fault is explained from what is known, without running the code again under a sanitizer. */
  once?: boolean;
}

export interface Outcome extends Verdict {
  ending: Ending;
  seconds: number;
}

/** A process that runs cells' code. */
export interface Runner {
  /** False once a run has been fatal, or was a program's. */
  readonly isAlive: boolean;
  /** The notebook's scope and journal learn nothing of this run. Aborting `cell.signal` ends the process. */
  run(compiled: Compiled, cell: CellRequest, options?: RunOptions): Promise<Outcome>;
  /** Calls the worker's `extern "C" void NAME(const std::vector<std::string>&)`. */
  call(name: string, args: readonly string[], cell: CellRequest, handlers?: MessageHandlers): Promise<Ending>;
}

export interface ForkOptions {
  /** A command to start the process under, such as ncu with its arguments. */
  wrapper?: readonly string[];
  environment?: Environment;
  onCpu?: boolean;
  /** Turns on the CPU device's further checks, or its record of accesses. */
  cpu?: { sanitize?: boolean; trace?: boolean };
  /** Leaves out the notebook's state, as for a program. */
  empty?: boolean;
}

export interface Fork extends Runner {
  /** Undefined on a GPU. */
  readonly cpu: CpuDevice | undefined;
  /** Lets the process exit by itself, so that a wrapper can report, and shows `cell` what it prints meanwhile. */
  finish(cell: CellRequest): Promise<Ending>;
  kill(): void;
}

export interface CommandOptions extends Pick<RunOptions, 'handlers' | 'quiet'> {
  environment?: Environment;
}

export interface Notebook {
  readonly scope: Scope;
  /** Every build that ran, the latest last. */
  readonly builds: readonly Built[];
  readonly magics: readonly Magic[];
  /** A private folder that is removed with the kernel. */
  readonly folder: string;
  /** The folder that the notebook started in. */
  readonly home: string;
  /** Later cells and commands follow changes to these four. */
  cwd: string;
  environment: Environment;
  flags: readonly string[];
  config: Config;

  device(): Promise<Device>;
  /** Moves the notebook, with its state, to this GPU. */
  useGpu(ordinal: number, cell: CellRequest): Promise<void>;
  /** The first of these lines that lies in a cell, or in a file that a cell wrote. */
  locate(lines: readonly SourceLine[]): Place | undefined;
  /** Says that the file's first line is line `firstLine` of this cell, so that messages can point there. */
  wroteFile(path: string, cell: CellRequest, firstLine: number): void;

  /** Runs text as a whole cell, magics and all. Throws the Failure that it ends in. */
  execute(code: string, cell: CellRequest): Promise<void>;
  /** Cuts code into items as `compile` would, in the notebook's scope or another. Throws a CompileError. */
  parse(code: string, cell: CellRequest, scope?: Scope): Promise<ParsedCell>;
  /** Shows warnings in `cell`, and throws a CompileError. Several may run at once. Lines count as in `cell.code`. */
  compile(code: string, cell: CellRequest, options?: CompileOptions): Promise<Compiled>;
  /** Runs as an ordinary cell does: a fragment's effects are kept, or undone. Throws the Failure that it ends in. */
  run(compiled: Compiled, cell: CellRequest, options?: RunOptions): Promise<void>;
  /** The process that holds the notebook's state, which is first put back if it was lost. */
  live(cell: CellRequest): Promise<Runner>;
  /** A new process with a copy of the state, made by replay. Its file writes and commands have no effect. */
  fork(cell: CellRequest, options?: ForkOptions): Promise<Fork>;
  /** Runs a command, with no shell. It may ask for input, and the CUDA programs that it starts are watched. */
  command(argv: readonly string[], cell: CellRequest, options?: CommandOptions): Promise<Outcome>;
  /** Watches the CUDA programs that `work` starts in its own way, whose facts it must pass to `answer`. */
  watch(cell: CellRequest, work: (answer: Answer) => Promise<void>): Promise<Outcome>;
  /** Shows a failure without failing the cell. */
  showFailure(failure: Failure, cell: CellRequest): void;

  /** What `create` made for this notebook, on the first call. If it has `dispose`, that is called at the end. */
  own<T extends object>(create: (notebook: Notebook) => T): T;
}
