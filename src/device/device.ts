// Chooses the device, and puts together all that running on it takes.
import { delimiter, dirname } from 'node:path';
import { CpuDevice } from './cpu/device.js';
import { Failure, usageError } from '../base/failure.js';
import { type GpuDevice, type GpuProbe, leastBusy } from './gpu/probe.js';
import type { Bundle } from '../render/bundle.js';
import { renderNote } from '../render/note.js';
import { Builder } from '../toolchain/builder.js';
import type { Toolkit } from '../toolchain/types.js';
import { Watch } from '../session/monitor/watch.js';
import { buildParts, type NativeParts } from '../runtime/parts.js';
import type { Device, Environment, ForkOptions } from '../session/notebook.js';

const cpuArchitecture = 'sm_80';

export function wantedDevice(): 'auto' | 'gpu' | 'cpu' {
  const wanted = process.env.ICUDA_DEVICE?.trim().toLowerCase() || 'auto';
  if (wanted === 'auto' || wanted === 'gpu' || wanted === 'cpu') return wanted;
  throw usageError(`ICUDA_DEVICE is "${wanted}", but it must be auto, gpu or cpu.`);
}

/** Undefined for the CPU device. A broken driver is never taken for an absent GPU. */
export function chooseGpu(probe: GpuProbe): GpuDevice | undefined {
  if (probe.status === 'ok') return leastBusy(probe.devices);
  const details = ['`icuda doctor` names the cure. To do without a GPU, start the kernel with ICUDA_DEVICE=cpu.'];
  if (probe.status === 'broken') throw new Failure('cudaErrorInitializationError', probe.reason, { details });
  if (wantedDevice() === 'auto') return undefined;
  throw new Failure('cudaErrorNoDevice', 'ICUDA_DEVICE=gpu is set, but no NVIDIA GPU was found', { details });
}

export class Rig implements Device {
  readonly architecture: string;
  readonly libraryDirs: readonly string[];
  readonly builder: Builder;
  readonly watch: Watch;
  private hasIntroducedItself = false;

  private constructor(
    readonly toolkit: Toolkit,
    readonly gpu: GpuDevice | undefined,
    readonly cpu: CpuDevice | undefined,
    readonly parts: NativeParts,
    readonly gpus: readonly GpuDevice[],
  ) {
    this.architecture = gpu?.architecture ?? cpuArchitecture;
    this.libraryDirs = cpu ? [cpu.libraryDir] : [];
    this.builder = new Builder(toolkit, { libraryDirs: this.libraryDirs });
    this.watch = new Watch({ toolkit, gpu });
  }

  static async prepare(toolkit: Toolkit, gpu?: GpuDevice, gpus: readonly GpuDevice[] = []): Promise<Rig> {
    const [parts, cpu] = await Promise.all([buildParts(toolkit), gpu ? undefined : CpuDevice.prepare(toolkit)]);
    return new Rig(toolkit, gpu, cpu, parts, gpus);
  }

  /** The CPU device says once what it is, and why it is in use. */
  takeNotice(): Bundle | undefined {
    if (this.gpu || this.hasIntroducedItself) return undefined;
    this.hasIntroducedItself = true;
    const reason = wantedDevice() === 'cpu' ? 'ICUDA_DEVICE=cpu is set' : 'no NVIDIA GPU was found';
    return renderNote(
      `Kernels run on the CPU device, because ${reason}. It executes nvcc's own output and checks every access, ` +
        'but its times say nothing of a GPU.',
    );
  }

  /** The user's environment, with what makes a process watched and puts it on this device. */
  environment(user: Environment, cpuOptions?: ForkOptions['cpu']): Environment {
    const { preload } = this.parts;
    const own = { ...this.watch.environment(), ...this.cpu?.environment(cpuOptions) };
    // The loader cuts LD_PRELOAD at spaces, but finds a bare name on the library path.
    const hasSpace = /\s/.test(preload);
    const folders = [...this.libraryDirs, dirname(preload), user.LD_LIBRARY_PATH];
    return {
      ...user,
      ...own,
      ...(this.gpu && this.visibility(this.gpu, user)),
      LD_PRELOAD: [hasSpace ? 'libicuda.so' : preload, user.LD_PRELOAD].filter(Boolean).join(delimiter),
      LD_LIBRARY_PATH: folders.filter(Boolean).join(delimiter),
    };
  }

  /** The chosen GPU becomes device 0, and the others stay visible after it. */
  private visibility(gpu: GpuDevice, user: Environment): Environment {
    const isUsersChoice = user.CUDA_VISIBLE_DEVICES !== process.env.CUDA_VISIBLE_DEVICES;
    if (isUsersChoice || gpu.ordinal === 0) return {};
    return {
      CUDA_VISIBLE_DEVICES: [gpu, ...this.gpus.filter((other) => other !== gpu)].map(({ uuid }) => uuid).join(),
    };
  }
}
