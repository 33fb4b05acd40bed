import { digest, signatureOf } from './stamps.js';
import type { Toolkit } from './types.js';

/** The environment variables that change the output of nvcc, gcc or ld. */
const compilerVariables =
  /^(NVCC_\w+|CUDAFE_FLAGS|PTXAS_FLAGS|(SYSTEM_)?INCLUDES|LIBRARIES|CPATH|C(PLUS)?_INCLUDE_PATH|LIBRARY_PATH|LD_RUN_PATH|COMPILER_PATH|GCC_EXEC_PREFIX|SOURCE_DATE_EPOCH)$/;

/** The part of every cache key that identifies the tools and their environment. */
export function toolIdentity(toolkit: Toolkit): string[] {
  const { nvcc, hostCompiler, version, includeDirs } = toolkit;
  const environment = Object.keys(process.env)
    .filter((name) => compilerVariables.test(name))
    .sort()
    .map((name) => `${name}=${process.env[name]}`);
  return [nvcc, signatureOf(nvcc), version, hostCompiler, signatureOf(hostCompiler), ...includeDirs, ...environment];
}

/** The name of something in the cache that these tools make from `parts`. */
export function cacheKey(toolkit: Toolkit, ...parts: unknown[]): string {
  return digest(JSON.stringify([toolIdentity(toolkit), ...parts]));
}
