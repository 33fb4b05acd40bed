import type { NativeParts } from '../../runtime/native-parts.js';
import type { Toolkit } from '../../toolchain/types.js';
import type { Device } from '../device.js';
import { withPreload, workerStarter } from '../preloading.js';
import type { GpuDevice } from './probe.js';

/** One of the machine's `gpus` as a Device. Its processes see it as device 0, and the others after it. */
export function gpuDevice(toolkit: Toolkit, parts: NativeParts, gpu: GpuDevice, gpus: readonly GpuDevice[]): Device {
  const visible = [gpu, ...gpus.filter((other) => other !== gpu)].map(({ uuid }) => uuid).join();
  return {
    toolkit,
    gpu,
    architecture: gpu.architecture,
    libraryDirs: [],
    handlers: {},
    environment(user) {
      const isUsersChoice = user.CUDA_VISIBLE_DEVICES !== process.env.CUDA_VISIBLE_DEVICES;
      const choice = !isUsersChoice && gpu.ordinal !== 0 && { CUDA_VISIBLE_DEVICES: visible };
      return { ...withPreload(user, parts, []), ...choice };
    },
    startWorker: workerStarter(parts),
  };
}
