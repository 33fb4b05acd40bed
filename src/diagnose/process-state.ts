// What a process held when something went wrong, in the user's terms.
import type { Place } from '../base/failure.js';
import type { Dim3 } from '../render/units.js';

/** A place, with the text around it. */
export interface SourceLocation extends Place {
  /** The line that is `offset` lines further down, in the same cell or file. */
  near(offset: number): Place | undefined;
  /** The user's lines that led here, innermost first. */
  callers: readonly Place[];
}

export interface Allocation {
  base: bigint;
  bytes: number;
  kind: 'device' | 'managed' | 'pinned' | 'symbol';
  /** The call that made it, or a device variable's name. */
  origin: string;
  /** Puts launches, allocations and frees in order. */
  serial: number;
  place?: SourceLocation;
  pitch?: number;
  freed?: { serial: number; place?: SourceLocation };
}

export interface Shape {
  grid: Dim3;
  block: Dim3;
  sharedBytes: number;
}

/** The latest launch from one place. */
export interface Launch extends Shape {
  /** The kernel's signature. A graph has none. */
  kernel?: string;
  serial: number;
  /** Whether the host has not waited for the device since. */
  pending: boolean;
  arguments: readonly Buffer[];
  place?: SourceLocation;
  definition?: SourceLocation;
}

export interface ProcessState {
  /** The live ones, and the latest to be freed. */
  allocations: readonly Allocation[];
  /** The latest last. */
  launches: readonly Launch[];
  /** What stands for each device variable in host code. */
  shadows: readonly { base: bigint; bytes: number; name: string }[];
  hostRanges: readonly { begin: bigint; end: bigint; isStack: boolean }[];
}

export const emptyProcessState: ProcessState = { allocations: [], launches: [], shadows: [], hostRanges: [] };

export interface Limits {
  devices: number;
  threadsPerBlock: number;
  block: Dim3;
  grid: Dim3;
  registersPerBlock: number;
  sharedPerBlock: number;
  sharedPerBlockOptIn: number;
  sharedReserved: number;
  multiprocessors: number;
  threadsPerMultiprocessor: number;
  blocksPerMultiprocessor: number;
  registersPerMultiprocessor: number;
  sharedPerMultiprocessor: number;
}

/** What the runtime says of a kernel. */
export interface Resources {
  registers: number;
  maxThreads: number;
  staticShared: number;
  maxDynamicShared: number;
  localBytes: number;
}

/** A call of the runtime that did not succeed. */
export interface FailedCall {
  /** Empty for the wait at the end of the cell. */
  call: string;
  /** Its arguments. The upper half of a 32-bit one is arbitrary. */
  words: readonly bigint[];
  status: number;
  name: string;
  meaning: string;
  place?: SourceLocation;
  state: ProcessState;
  launch?: Launch;
  resources?: Resources;
  limits?: Limits;
  memory?: { free: number; total: number };
}

/** What happened and what to do. */
export interface Explanation {
  sentence: string;
  details: readonly string[];
}

export interface Diagnosis extends Explanation {
  /** Jupyter's `ename`. */
  name: string;
  place?: SourceLocation | Place;
}

export interface Holding {
  allocation: Omit<Allocation, 'freed'>;
  /** The variables that lead to it. */
  holders: readonly string[];
  isLost: boolean;
}

/** The notebook's live allocations, the oldest first. */
export interface Inventory {
  holdings: readonly Holding[];
  memory?: { free: number; total: number };
  limits?: Limits;
}
