// Makes sure that there is a CUDA toolkit, with the library headers that courses include and a disassembler.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../base/failure.js';
import { probeGpu, type GpuProbe } from './gpu/probe.js';
import { findToolkit, headerSetFor, releaseOf } from '../toolchain/find.js';
import type { Toolkit } from '../toolchain/types.js';
import { ensureTools, type ToolSet } from '../toolchain/conda.js';

/** The newest CUDA whose PTX the CPU device is tested on. */
const testedCuda = '13.0';
/** CUDA 13 builds for sm_75 and later only. */
const lastCudaBeforeTuring = '12.9';

const toolkitPackages = ['cuda-nvcc', 'cuda-cuobjdump', 'cuda-nvdisasm', 'cuda-nvtx-dev', 'cuda-profiler-api'];
const gpuPackages = ['cuda-cupti-dev', 'cuda-sanitizer-api'];
const libraryHeaders = ['cublas_v2.h', 'curand_kernel.h'];

export const compareVersions = new Intl.Collator('en', { numeric: true }).compare;

/** The newest toolkit that suits this machine's driver and every GPU in it. */
export function newestCuda(gpu: GpuProbe): string {
  if (gpu.status !== 'ok') return testedCuda;
  const hasOldGpu = gpu.devices.some((device) => compareVersions(device.architecture, 'sm_75') < 0);
  return hasOldGpu && compareVersions(gpu.cudaVersion, lastCudaBeforeTuring) > 0
    ? lastCudaBeforeTuring
    : gpu.cudaVersion;
}

export function toolkitSet(gpu: GpuProbe): ToolSet {
  const release = newestCuda(gpu);
  return {
    name: 'cuda',
    title: 'nvcc and its host compiler',
    packages: [`cuda-version<=${release}`, ...toolkitPackages, ...(gpu.status === 'ok' ? gpuPackages : [])],
    byHand: `install g++ and the CUDA toolkit, ${release} or older, and put nvcc on PATH.`,
  };
}

export function hasHeader(toolkit: Toolkit, header: string): boolean {
  return toolkit.includeDirs.some((folder) => existsSync(join(folder, header)));
}

export function hasLibraryHeaders(toolkit: Toolkit): boolean {
  return libraryHeaders.every((header) => hasHeader(toolkit, header));
}

export async function ensureToolkit(): Promise<Toolkit> {
  const toolkit = await findToolkit().catch(async () => {
    await ensureTools(toolkitSet(await probeGpu()));
    return findToolkit();
  });
  const release = `cuda-version<=${releaseOf(toolkit.version)}`;
  if (!hasLibraryHeaders(toolkit)) {
    await tryTools('cells that include them', {
      name: headerSetFor(toolkit.version),
      title: 'the cuBLAS and cuRAND headers',
      packages: [release, 'libcublas-dev', 'libcurand-dev'],
      // The libraries are hundreds of megabytes, and the CPU device has stand-ins for them.
      alone: true,
      byHand: "install the toolkit's libcublas-dev and libcurand-dev.",
    });
  }
  if (!toolkit.tool('nvdisasm')) {
    await tryTools('%sass', {
      name: 'disassembler',
      title: 'nvdisasm',
      packages: [release, 'cuda-nvdisasm'],
      byHand: "install the toolkit's cuda-nvdisasm.",
    });
  }
  return findToolkit();
}

/** For a set that most notebooks can do without. */
async function tryTools(users: string, set: ToolSet): Promise<void> {
  try {
    await ensureTools(set);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error([`icuda: ${error.message} Only ${users} will fail.`, ...error.details].join('\n'));
  }
}
