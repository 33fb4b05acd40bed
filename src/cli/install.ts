import { kernelspec } from '../jupyter/identity.js';
import { installKernelspec } from '../jupyter/kernelspec.js';
import { ensureToolkit } from '../device/toolkit.js';
import { requireLinux } from './setup/platform.js';

export async function install(prefix?: string): Promise<void> {
  requireLinux();
  console.log(`Registered the ${kernelspec.display_name} kernel in ${await installKernelspec(prefix)}`);
  const { version, nvcc } = await ensureToolkit();
  console.log(`Cells are built by CUDA ${version} (${nvcc})`);
}
