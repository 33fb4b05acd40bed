import { execFileSync } from 'node:child_process';
import { packagePath } from '../../src/base/paths.js';
import { Rigs } from '../../src/device/devices.js';
import { ensureTools } from '../../src/toolchain/conda.js';
import { ensureToolkit } from '../../src/device/toolkit.js';
import { testTools } from './tools.js';

export async function setup(): Promise<void> {
  // Tests that start a process run it from dist/.
  execFileSync(process.execPath, [packagePath('scripts/build.js')], { stdio: 'inherit' });
  await ensureToolkit();
  await Promise.all([ensureTools(testTools), warmCache()]);
}

/** Kernels that live for seconds would each begin this work, and none finish it. */
async function warmCache(): Promise<void> {
  const { builder, architecture } = await new Rigs().current();
  await builder.prepareCommon(architecture);
  builder.dispose();
}
