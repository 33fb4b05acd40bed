import { usageError } from '../../base/failure.js';

const elsewhere = 'To run notebooks on a Linux machine that has Jupyter and icuda: icuda run FILE --server URL';

/** Throws outside Linux, which the Jupyter kernel needs. Only `icuda run --server` works everywhere. */
export function requireLinux(platform: NodeJS.Platform = process.platform): void {
  if (platform === 'linux') return;
  if (platform === 'win32') {
    const wsl = 'Install WSL2 (`wsl --install`), then Node and icuda inside it. It can use your NVIDIA GPU.';
    throw usageError('The kernel does not run on Windows itself.', wsl, elsewhere);
  }
  const system = platform === 'darwin' ? 'macOS' : platform;
  throw usageError(
    `The kernel needs Linux: there is no nvcc for ${system}.`,
    elsewhere,
    'A Linux virtual machine works too, on the CPU device.',
  );
}
