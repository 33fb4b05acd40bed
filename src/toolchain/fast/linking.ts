// The fast build's last step.
import { readFileSync } from 'node:fs';
import { undefinedSymbols } from '../elf.js';
import { ignoreFlags, librariesFor } from '../link.js';
import type { Ran } from '../run.js';
import type { Route } from './catalog.js';
import { LinkKit } from './quick-link.js';
import { Refusal } from './refusal.js';
import { meanwhile, type Steps } from './steps.js';

/** Gives what ld said, with its trace of the files that it read on standard output. */
export async function link(steps: Steps, { recipe, flags }: Route): Promise<Ran> {
  const { toolkit, libraryDirs } = steps.job;
  const symbols = undefinedSymbols(readFileSync(steps.path('.o')));
  const libraries = librariesFor(symbols, [...libraryDirs, ...toolkit.libraryDirs]).map(({ title, file }) => {
    if (!file) throw new Refusal(`${title} is not installed`);
    return file;
  });
  const isOrdinary = !libraries.length && !flags.general.some((flag) => /^(-l(?!ineinfo)|--library)/.test(flag));
  const kit = isOrdinary ? LinkKit.find(recipe) : undefined;
  if (kit) {
    const quick = await steps.run('ld', [...kit.command(recipe.link), '--trace']);
    if (quick.ok && !quick.stderr && kit.satisfies(readFileSync(steps.path('.so')))) return quick;
  }

  const [linker = '', ...args] = recipe.link.filter((word) => word !== '--as-needed');
  const full = await steps.runOnce('ld', [linker, '--trace', ...ignoreFlags(symbols), ...libraries, ...args]);
  if (full.ok && !full.stderr && isOrdinary && !kit)
    void meanwhile(LinkKit.make(recipe, full.stdout, readFileSync(steps.path('.so'))));
  return full;
}
