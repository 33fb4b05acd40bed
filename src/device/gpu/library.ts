import { join } from 'node:path';
import { promisify } from 'node:util';
import { logIgnored } from '../../base/log.js';

/** WSL2 keeps the driver's libraries here, and not every distribution puts the folder on the loader's path. */
const wslLibraries = '/usr/lib/wsl/lib';

/** A C function, which runs on a pool thread and resolves to its status code. */
type NativeCall = (...args: unknown[]) => Promise<number>;

/** Looks up a function by its C prototype. Returns undefined if this version of the library lacks it. */
export type Bind = (prototype: string) => NativeCall | undefined;

/** Opens one of the NVIDIA driver's libraries, if it is installed. */
export async function openLibrary(name: string): Promise<Bind | undefined> {
  const { default: koffi } = await import('koffi');
  const load = (path: string) => attempt(`loading ${path}`, () => koffi.load(path));
  const library = load(name) ?? load(join(wslLibraries, name));
  if (!library) return undefined;
  return (prototype) => {
    const found = attempt(`looking up ${prototype}`, () => library.symbol(functionName(prototype)));
    return found === undefined ? undefined : (promisify(library.func(prototype).async) as NativeCall);
  };
}

export function functionName(prototype: string): string {
  return prototype.slice(prototype.indexOf(' ') + 1, prototype.indexOf('('));
}

function attempt<T>(during: string, action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    return logIgnored(during)(error);
  }
}

/** The zero-terminated text that a call wrote into `buffer`. */
export function textIn(buffer: Buffer): string {
  return buffer.toString('utf8').split('\0', 1).join('');
}
