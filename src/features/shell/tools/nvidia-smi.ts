// With no GPU in use, nvidia-smi describes the CPU device.
import { availableParallelism, cpus, freemem, totalmem } from 'node:os';
import type { Device } from '../../../device/device.js';
import { exec, refuse, say, type Tool } from './tool.js';

const name = 'icuda CPU device';
const mebibytes = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MiB`;

export const nvidiaSmi: Tool = async ({ args, device, find }) => {
  const found = await device();
  if (!found.gpu) return say(describeCpuDevice(args, found));
  const real = find('nvidia-smi');
  return real ? exec(real, ...args) : refuse(`nvidia-smi is not installed. %gpu describes the ${found.gpu.name}.`, 127);
};

function describeCpuDevice(args: readonly string[], { architecture, toolkit }: Device): string {
  const capability = architecture.replace(/^sm_(\d+)(\d)$/, '$1.$2');
  const line = args.join(' ');
  const fields = /--query-gpu[= ]((?:[\w.]+, ?)*[\w.]+)/.exec(line)?.[1]?.split(/, ?/);
  if (fields) {
    const values: Record<string, string> = {
      name,
      gpu_name: name,
      index: '0',
      count: '1',
      compute_cap: capability,
      'memory.total': mebibytes(totalmem()),
      'memory.free': mebibytes(freemem()),
      'memory.used': mebibytes(totalmem() - freemem()),
    };
    const row = fields.map((field) => values[field] ?? '[N/A]').join(', ');
    const header = fields.map((field) => (field.startsWith('memory.') ? `${field} [MiB]` : field)).join(', ');
    return (
      (line.includes('noheader') ? '' : `${header}\n`) + (line.includes('nounits') ? row.replaceAll(' MiB', '') : row)
    );
  }
  if (args.includes('-L') || args.includes('--list-gpus')) return `GPU 0: ${name}`;
  return [
    `No GPU is in use: CUDA code runs on the ${name}. Its results are real, but its timings are not a GPU's.`,
    `  Processor           ${cpus()[0]?.model.trim() ?? 'unknown'}, ${availableParallelism()} cores`,
    `  Memory              ${mebibytes(freemem())} free of ${mebibytes(totalmem())}`,
    `  Compute capability  ${capability}`,
    `  CUDA toolkit        ${toolkit.version}`,
  ].join('\n');
}
