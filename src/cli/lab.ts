import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { kernelspec } from '../jupyter/identity.js';
import { ensureJupyterLab } from './setup/jupyterlab.js';
import { install } from './install.js';

/** `args` go to JupyterLab as they are. */
export async function lab(args: string[]): Promise<number> {
  await install();
  const defaults = [`--MappingKernelManager.default_kernel_name=${kernelspec.name}`];
  // Containers and WSL2 often have no other user, and JupyterLab would refuse to start.
  if (process.getuid?.() === 0 && !args.includes('--allow-root')) defaults.push('--allow-root');
  const server = spawn(await ensureJupyterLab(), [...defaults, ...args], { stdio: 'inherit' });
  // At a terminal, Ctrl-C reaches JupyterLab by itself, and it asks before it stops.
  process.on('SIGINT', () => process.stdin.isTTY || server.kill('SIGTERM'));
  process.on('SIGTERM', () => server.kill('SIGTERM'));
  await once(server, 'exit');
  return server.exitCode ?? 1;
}
