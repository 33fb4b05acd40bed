// The watch's share of libicuda.so.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../base/paths.js';
import { readSymbols } from '../toolchain/elf.js';
import { sourcesIn } from '../toolchain/native.js';
import type { NativePart, Toolkit } from '../toolchain/types.js';

const followed =
  /^(cuda[A-Z]\w+|__cuda(RegisterFunction|RegisterVar|GetKernel|PushCallConfiguration|LaunchKernel\w*))$/;
const returnsNoStatus = /^cuda(GetErrorName|GetErrorString|CreateChannelDesc)$/;

/** The runtime's own list, so that no function of any toolkit goes unwatched. */
function wrappedFunctions(toolkit: Toolkit): string[] {
  return readSymbols(readFileSync(toolkit.runtimeLibrary), 'dynamicSymbols')
    .filter(({ name, isDefined }) => isDefined && followed.test(name) && !returnsNoStatus.test(name))
    .map(({ name }) => name);
}

function findCupti(toolkit: Toolkit): string | undefined {
  return [...toolkit.libraryDirs, dirname(toolkit.runtimeLibrary)]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .find((path) => /\/libcupti\.so\.\d+(\.\d+)?$/.test(path));
}

export function watchPart(toolkit: Toolkit): Required<Omit<NativePart, 'name' | 'kind'>> {
  const include = (path: string) => `#include "${path}"\n`;
  const wrappers = wrappedFunctions(toolkit).map((name) => `ICUDA_WRAP(${name})\n`);
  const constant = (name: string, text = '') => `constexpr const char* ${name} = ${JSON.stringify(text)};\n`;
  return {
    sources: [],
    generated: {
      // Most of a small file's time goes on the standard headers, so they are compiled as one.
      'watch.cpp': sourcesIn('src/native/preload/cuda').map(include).join(''),
      'wrappers.cpp': include(packagePath('src/native/preload/cuda/call.h')) + wrappers.join(''),
      'runtime-library.h':
        '#pragma once\n' +
        constant('kRuntimeLibrary', toolkit.runtimeLibrary) +
        constant('kCuptiLibrary', findCupti(toolkit)),
    },
    compileFlags: ['-fvisibility=hidden'],
    linkFlags: ['-ldl'],
  };
}
