// The errors that the installed toolkit knows.
import { type Catalog, readErrorCodes } from '../../diagnose/explain.js';
import { toolkitHeader } from '../../toolchain/find.js';
import type { Toolkit } from '../../toolchain/types.js';

export async function loadCatalog(toolkit: Toolkit): Promise<Catalog> {
  const codesIn = (name: string) => readErrorCodes(toolkitHeader(toolkit, name));
  const [runtime, driver, koffi] = [codesIn('driver_types.h'), codesIn('cuda.h'), await import('koffi')];
  // This one function needs no driver.
  const errorString = koffi.default.load(toolkit.runtimeLibrary).func('const char* cudaGetErrorString(int)');
  const message = (code: number) =>
    runtime.some(({ number }) => number === code) ? String(errorString(code)) : undefined;
  return { runtime, driver, message };
}
