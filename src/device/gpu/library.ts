import { join } from 'node:path';
import { promisify } from 'node:util';

/** WSL2 keeps the driver's libraries here, and not every distribution puts the folder on the loader's path. */
const wslLibraries = '/usr/lib/wsl/lib';

/** Runs on a pool thread and resolves to the C function's status code. */
export type NativeCall = (...args: unknown[]) => Promise<number>;

/** Takes a C prototype. Gives undefined for a function that this version of the library lacks. */
export type Bind = (prototype: string) => NativeCall | undefined;

/** Opens one of the NVIDIA driver's libraries, if it is installed. */
export async function openLibrary(name: string): Promise<Bind | undefined> {
  const { default: koffi } = await import('koffi');
  const library = attempt(() => koffi.load(name)) ?? attempt(() => koffi.load(join(wslLibraries, name)));
  if (!library) return undefined;
  return (prototype) => {
    const found = attempt(() => library.symbol(functionName(prototype)));
    return found === undefined ? undefined : (promisify(library.func(prototype).async) as NativeCall);
  };
}

export function functionName(prototype: string): string {
  return prototype.slice(prototype.indexOf(' ') + 1, prototype.indexOf('('));
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** The zero-terminated text that a call wrote into `buffer`. */
export function textIn(buffer: Buffer): string {
  return buffer.toString('utf8').split('\0', 1).join('');
}
