// Load and throttling, from NVML. Reading them makes no CUDA context and so costs no GPU memory.
import { openLibrary, textIn, type Bind } from './library.js';

/** The bits of nvmlClocksEventReasons that slow a busy GPU. The others (idle, a chosen clock) are steady states. */
const throttleBits = {
  'power cap': 0x4n,
  'hardware slowdown': 0x8n,
  temperature: 0x20n | 0x40n,
  'power brake': 0x80n,
} as const;

type ThrottleReason = keyof typeof throttleBits;

/** A field is absent where the GPU does not report it, as under MIG and WSL2. */
interface GpuLoad {
  /** The share of recent time in which a kernel ran, from 0 to 1. */
  utilization?: number;
  freeBytes?: number;
  smClockHertz?: number;
  throttled?: ThrottleReason[];
}

interface Nvml {
  driverVersion(): Promise<string | undefined>;
  load(uuid: string): Promise<GpuLoad>;
  /** Why the GPU is throttled; empty if it is not, or does not say. Cheap enough to call between timing samples. */
  throttling(uuid: string): Promise<ThrottleReason[]>;
}

const smClock = 1;

/** Opens NVML for the life of the process. Undefined where it is missing or does not start. */
export async function openNvml(library = 'libnvidia-ml.so.1'): Promise<Nvml | undefined> {
  const bind = await openLibrary(library);
  if (!bind || (await bind('int nvmlInit_v2()')?.()) !== 0) return undefined;
  return readerFor(bind);
}

function readerFor(bind: Bind): Nvml {
  const version = bind('int nvmlSystemGetDriverVersion(void* text, unsigned int length)');
  const handle = bind('int nvmlDeviceGetHandleByUUID(const char* uuid, void* device)');
  const rates = bind('int nvmlDeviceGetUtilizationRates(uintptr_t device, void* gpuAndMemory)');
  const memory = bind('int nvmlDeviceGetMemoryInfo(uintptr_t device, void* totalFreeUsed)');
  const clock = bind('int nvmlDeviceGetClockInfo(uintptr_t device, int type, void* megahertz)');
  const reasons =
    bind('int nvmlDeviceGetCurrentClocksEventReasons(uintptr_t device, void* bits)') ??
    bind('int nvmlDeviceGetCurrentClocksThrottleReasons(uintptr_t device, void* bits)');

  return {
    async driverVersion() {
      const text = Buffer.alloc(80);
      return (await version?.(text, text.length)) === 0 ? textIn(text) : undefined;
    },
    async load(uuid) {
      const out = Buffer.alloc(24);
      if ((await handle?.(uuid, out)) !== 0) return {};
      const device = out.readBigUInt64LE();
      const load: GpuLoad = {};
      if ((await rates?.(device, out)) === 0) load.utilization = out.readUInt32LE() / 100;
      if ((await memory?.(device, out)) === 0) load.freeBytes = Number(out.readBigUInt64LE(8));
      if ((await clock?.(device, smClock, out)) === 0) load.smClockHertz = out.readUInt32LE() * 1e6;
      if ((await reasons?.(device, out)) === 0) load.throttled = throttleReasons(out.readBigUInt64LE());
      return load;
    },
    async throttling(uuid) {
      const out = Buffer.alloc(8);
      const isKnown = (await handle?.(uuid, out)) === 0 && (await reasons?.(out.readBigUInt64LE(), out)) === 0;
      return isKnown ? throttleReasons(out.readBigUInt64LE()) : [];
    },
  };
}

function throttleReasons(bits: bigint): ThrottleReason[] {
  return (Object.keys(throttleBits) as ThrottleReason[]).filter((reason) => bits & throttleBits[reason]);
}
