// What the two native parts are made of: libicuda.so, which every process of a notebook preloads, and the worker.
import { dirname } from 'node:path';
import { buildNative, sourcesIn } from '../toolchain/native.js';
import type { Toolkit } from '../toolchain/types.js';
import { watchPart } from './preload.js';

/** Every .cpp file in these folders goes into the worker, whose exported symbols cells can call. */
const workerFolders = [
  'src/native/worker',
  'src/features/show/native',
  'src/features/tuning/native',
  'src/features/profile/native',
];

export interface NativeParts {
  preload: string;
  worker: string;
}

export async function buildParts(toolkit: Toolkit): Promise<NativeParts> {
  const watch = await watchPart(toolkit);
  const preload = await buildNative(toolkit, {
    ...watch,
    name: 'libicuda.so',
    kind: 'library',
    sources: [...watch.sources, ...sourcesIn('src/native/preload/libc'), ...sourcesIn('src/native/protocol')],
    linkFlags: [...(watch.linkFlags ?? []), '-ldl'],
  });
  const worker = await buildNative(toolkit, {
    name: 'icuda-worker',
    kind: 'program',
    sources: workerFolders.flatMap(sourcesIn),
    linkFlags: [
      ...['-rdynamic', '-Wl,--no-as-needed', preload, toolkit.runtimeLibrary, '-ldl'],
      // A RUNPATH gives way to LD_LIBRARY_PATH, where the CPU device puts its own runtime.
      ...['-Wl,--enable-new-dtags', '-Xlinker', `-rpath=${dirname(toolkit.runtimeLibrary)}`],
    ],
  });
  return { preload, worker };
}
