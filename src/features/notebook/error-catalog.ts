// The errors that the installed toolkit knows.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Catalog, readErrorCodes } from '../../diagnose/explain.js';
import type { Toolkit } from '../../toolchain/types.js';

export async function loadCatalog(toolkit: Toolkit): Promise<Catalog> {
  const codesIn = async (name: string) => {
    const texts = toolkit.includeDirs.map((folder) => readFile(join(folder, name), 'utf8').catch(() => ''));
    return readErrorCodes((await Promise.all(texts)).find(Boolean) ?? '');
  };
  const [runtime, driver, koffi] = await Promise.all([codesIn('driver_types.h'), codesIn('cuda.h'), import('koffi')]);
  // This one function needs no driver.
  const errorString = koffi.default.load(toolkit.runtimeLibrary).func('const char* cudaGetErrorString(int)');
  const message = (code: number) =>
    runtime.some(({ number }) => number === code) ? String(errorString(code)) : undefined;
  return { runtime, driver, message };
}
