import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** A file that ships with the package, such as `src/native/include/icuda.h`. */
export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

function defaultCache(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'icuda');
}

/** Holds only what can be made again: builds, native parts and installed tools. */
export function cachePath(...parts: string[]): string {
  return resolve(process.env.ICUDA_CACHE || defaultCache(), ...parts);
}

/** A set of tools that icuda installs. One in the default cache still serves after ICUDA_CACHE is changed. */
export function toolPath(name: string, ...parts: string[]): string {
  const own = cachePath('tools', name);
  const home = [own, resolve(defaultCache(), 'tools', name)].find((folder) => existsSync(folder));
  return join(home ?? own, ...parts);
}
