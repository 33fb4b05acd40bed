// What both devices do to start a process that icuda can monitor.
import { delimiter, dirname } from 'node:path';
import type { NativeParts } from '../runtime/native-parts.js';
import type { Environment } from '../runtime/process.js';
import { NativeWorker } from '../runtime/worker.js';
import type { Device } from './device.js';

/** The environment with libicuda.so preloaded, and `libraryDirs` first on the library path. */
export function withPreload(user: Environment, { preload }: NativeParts, libraryDirs: readonly string[]): Environment {
  // The loader cuts LD_PRELOAD at spaces, but finds a bare name on the library path.
  const name = /\s/.test(preload) ? 'libicuda.so' : preload;
  return {
    ...user,
    LD_PRELOAD: [name, user.LD_PRELOAD].filter(Boolean).join(delimiter),
    LD_LIBRARY_PATH: [...libraryDirs, dirname(preload), user.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
  };
}

export function workerStarter({ worker }: NativeParts): Device['startWorker'] {
  return (workspace, { wrapper, environment, idle }) => {
    // A tool such as ncu reports on the process that it started.
    const isSupervised = wrapper.length === 0;
    const argv = isSupervised ? [worker, '--supervised'] : [...wrapper, worker];
    return NativeWorker.start(workspace, { argv, cwd: workspace.folder, environment, isSupervised }, idle);
  };
}
