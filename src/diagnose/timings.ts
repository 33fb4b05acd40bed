// The timings of one cell's kernels, copies and memsets, and a kernel's theoretical occupancy.
import { warpsThatFit } from './launch.js';
import type { Limits, Shape } from './process-state.js';
import { volume } from './wording.js';

/** A kernel's longest call. `sharedBytes` counts static and dynamic shared memory. */
interface KernelTiming extends Shape {
  registers: number;
  longestSeconds: number;
  gridVaried: boolean;
  blockVaried: boolean;
}

export interface TimingRow {
  /** A kernel's signature, a direction of copy, or `memset`. */
  name: string;
  calls: number;
  seconds: number;
  bytes: number;
  kernel?: KernelTiming;
}

export interface Timings {
  method: 'cupti' | 'events';
  rows: readonly TimingRow[];
  limits?: Limits;
}

/** The share of a multiprocessor's warps that blocks of this kind can occupy. */
export function occupancy(kernel: Pick<KernelTiming, 'block' | 'registers' | 'sharedBytes'>, limits: Limits): number {
  const warps = Math.ceil(volume(kernel.block) / 32);
  const maxWarps = limits.threadsPerMultiprocessor / 32;
  const shared = Math.ceil((kernel.sharedBytes + limits.sharedReserved) / 128) * 128;
  const blocks = Math.min(
    limits.blocksPerMultiprocessor,
    Math.floor(maxWarps / warps),
    Math.floor(warpsThatFit(kernel.registers, limits.registersPerMultiprocessor) / warps),
    Math.floor(limits.sharedPerMultiprocessor / shared),
  );
  return (blocks * warps) / maxWarps;
}
