// Chooses between this machine's GPUs and the CPU device.
import { Failure, usageError } from '../base/failure.js';
import { counted } from '../render/units.js';
import { buildNativeParts } from '../runtime/native-parts.js';
import type { Toolkit } from '../toolchain/types.js';
import { cpuDevice } from './cpu/device.js';
import { buildLibraries } from './cpu/libraries.js';
import type { Device, DeviceProvider } from './device.js';
import { gpuDevice } from './gpu/device.js';
import { type GpuDevice, type GpuProbe, leastBusy, probeGpu } from './gpu/probe.js';
import { ensureToolkit } from './toolkit.js';

function wantedDevice(): 'auto' | 'gpu' | 'cpu' {
  const wanted = process.env.ICUDA_DEVICE?.trim().toLowerCase() || 'auto';
  if (wanted === 'auto' || wanted === 'gpu' || wanted === 'cpu') return wanted;
  throw usageError(`ICUDA_DEVICE is "${wanted}", but it must be auto, gpu or cpu.`);
}

/** Undefined for the CPU device. A broken driver is never taken for an absent GPU. */
function chooseGpu(probe: GpuProbe): GpuDevice | undefined {
  if (probe.status === 'ok') return leastBusy(probe.devices);
  const details = ['`icuda doctor` names the cure. To do without a GPU, start the kernel with ICUDA_DEVICE=cpu.'];
  if (probe.status === 'broken') throw new Failure('cudaErrorInitializationError', probe.reason, { details });
  if (wantedDevice() === 'auto') return undefined;
  throw new Failure('cudaErrorNoDevice', 'ICUDA_DEVICE=gpu is set, but no NVIDIA GPU was found', { details });
}

/** The devices of this machine, each prepared on first use. */
export class LocalDevices implements DeviceProvider {
  private found: Promise<Toolkit> | undefined;
  private chosen: Promise<Device> | undefined;
  private besideGpu: Promise<Device> | undefined;
  private gpus: readonly GpuDevice[] = [];

  /** `featureFolders` hold the features' C++, which goes into the worker. */
  constructor(private readonly featureFolders: readonly string[]) {}

  toolkit(): Promise<Toolkit> {
    return (this.found ??= ensureToolkit());
  }

  /** A failure is not cached, so that the next cell finds what the user has mended. */
  current(): Promise<Device> {
    return (this.chosen ??= this.choose().catch((error: unknown) => {
      this.chosen = this.found = undefined;
      throw error;
    }));
  }

  async cpu(): Promise<Device> {
    const device = await this.current();
    return device.gpu ? (this.besideGpu ??= this.prepare(device.toolkit)) : device;
  }

  async useGpu(ordinal: number): Promise<boolean> {
    const old = await this.current();
    const gpu = this.gpus.find((candidate) => candidate.ordinal === ordinal);
    if (!gpu) throw usageError(`There is no GPU ${ordinal}: this kernel sees ${counted(this.gpus.length, 'GPU')}.`);
    if (gpu === old.gpu) return false;
    this.chosen = Promise.resolve(await this.prepare(old.toolkit, gpu));
    return true;
  }

  private async choose(): Promise<Device> {
    const probing = wantedDevice() === 'cpu' ? undefined : probeGpu();
    const [toolkit, probe] = await Promise.all([this.toolkit(), probing]);
    this.gpus = probe?.status === 'ok' ? probe.devices : [];
    return this.prepare(toolkit, probe && chooseGpu(probe));
  }

  private async prepare(toolkit: Toolkit, gpu?: GpuDevice): Promise<Device> {
    const building = buildNativeParts(toolkit, this.featureFolders);
    if (gpu) return gpuDevice(toolkit, await building, gpu, this.gpus);
    const reason = wantedDevice() === 'cpu' ? 'ICUDA_DEVICE=cpu is set' : 'no NVIDIA GPU was found';
    return cpuDevice(toolkit, ...(await Promise.all([building, buildLibraries(toolkit)])), reason);
  }
}
