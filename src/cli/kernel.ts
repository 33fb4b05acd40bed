import { setFlagsFromString } from 'node:v8';
import { createSession } from '../app.js';
import { runKernelProcess } from '../jupyter/process.js';
import { requireLinux } from './setup/platform.js';

/** Never returns: the kernel ends the process itself. */
export async function kernel(connectionFile: string): Promise<never> {
  requireLinux();
  // With much memory about, V8 lets the garbage grow to three times what is live, and a server has many kernels.
  setFlagsFromString('--heap-growing-percent=40');
  await runKernelProcess(connectionFile, (output) => createSession(process.cwd(), output));
  return new Promise(() => {});
}
