import type { KernelResources } from './types.js';

/** Reads what `ptxas -v` printed. */
export function parseResources(output: string): Record<string, KernelResources> {
  const kernels: Record<string, KernelResources> = {};
  for (const report of output.split(/^ptxas info\s*: Compiling entry function /m).slice(1)) {
    const name = /^'([^']+)'/.exec(report)?.[1] ?? '';
    // The functions that a kernel calls are reported after its own "Used" line.
    const own = /^[^]*?Used \d+ registers.*/.exec(report)?.[0] ?? '';
    const figure = (label: string) => Number(new RegExp(`(\\d+) ${label}`).exec(own)?.[1] ?? 0);
    kernels[name] = {
      registers: figure('registers'),
      sharedBytes: figure('bytes smem'),
      stackBytes: Math.max(figure('bytes stack frame'), figure('bytes cumulative stack size')),
      spillStoreBytes: figure('bytes spill stores'),
      spillLoadBytes: figure('bytes spill loads'),
    };
  }
  return kernels;
}

/** Whether PTX holds any kernel, function or variable. */
export function hasDeviceCode(ptx: string): boolean {
  return /^(\.(visible|weak) )?\.(entry|func|global|const)\b/m.test(ptx);
}
