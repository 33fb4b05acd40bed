// What the tuning benchmarks share.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { leastBusy, probeGpu } from '../../dist/device/gpu/probe.js';
import { findToolkit } from '../../dist/toolchain/find.js';
import { describeHost } from '../support/measure.js';

/** Says what the figures are from. Without a GPU it ends the benchmark, as skipped. */
export async function needGpu() {
  const probe = await probeGpu();
  if (probe.status !== 'ok' || process.env.ICUDA_DEVICE === 'cpu') {
    console.log('Skipped: this benchmark needs a GPU.');
    process.exit(0);
  }
  const [gpu, toolkit] = [leastBusy(probe.devices), await findToolkit()];
  const setting = `${gpu.name}, driver ${probe.driverVersion}, CUDA ${toolkit.version}`;
  console.log(`${setting}; ${describeHost()}\n`);

  /** Builds a program as one would without icuda. */
  const nvcc = (folder, text, ...flags) => {
    writeFileSync(join(folder, 'plain.cu'), text);
    execFileSync(toolkit.nvcc, ['-O2', `-arch=${gpu.architecture}`, ...flags, 'plain.cu', '-o', 'plain'], {
      cwd: folder,
    });
    return join(folder, 'plain');
  };
  return { setting, toolkit, nvcc };
}
