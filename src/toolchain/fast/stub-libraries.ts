// ld spends nine tenths of its time on the symbol tables of libc and libstdc++. Linking against empty stub libraries of
// the same names avoids that, and a list of the real ones' symbols then shows whether anything is missing.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachePath } from '../../base/paths.js';
import { readDynamic, readSymbols } from '../elf.js';
import { isDefinedByWorker } from '../link.js';
import { runTool } from '../run.js';
import { digest, type Stamp, stampFiles, stampsMatch } from '../stamps.js';
import { publish, readRecord, touch, withScratch, writeRecord } from '../store.js';
import { type Command, type Recipe, valueOf, without } from './recipe.js';

interface StubRecord {
  /** The empty libraries, and the real archives. */
  inputs: string[];
  /** The real libraries' symbols that have one version only. Others need a full link, which picks the version. */
  symbols: string[];
  stamps: Stamp[];
}

/** A symbol with several versions, of which the older does all that the newer does. */
const anyVersionWillDo = 'memcpy';

const entryFor = (recipe: Recipe) => cachePath('builds', digest(JSON.stringify(['empty libraries', recipe.link])));

export class StubLibraries {
  private readonly symbols: ReadonlySet<string>;

  private constructor(private readonly record: StubRecord) {
    this.symbols = new Set(record.symbols);
  }

  private static readonly loaded = new Map<string, StubLibraries>();

  static find(recipe: Recipe): StubLibraries | undefined {
    const entry = entryFor(recipe);
    touch(entry);
    const known = this.loaded.get(entry);
    if (known && stampsMatch(known.record.stamps)) return known;
    const record = readRecord<StubRecord>(join(entry, 'stubs.json'));
    if (!record || !stampsMatch(record.stamps)) return undefined;
    return this.loaded.set(entry, new StubLibraries(record)).get(entry);
  }

  /** Makes the stubs from a full link: `trace` lists the files that ld read, and `library` is its output. */
  static async make(recipe: Recipe, trace: string, library: Buffer): Promise<void> {
    const entry = entryFor(recipe);
    const traced = [...new Set(trace.split('\n'))].filter((path) => /\.(a|so[.\d]*)$/.test(path));
    const archives = traced.filter((path) => path.endsWith('.a'));
    const needed = readDynamic(library, 'needed');
    const versions = new Map<string, number>();
    for (const path of traced.filter((other) => !archives.includes(other))) {
      const file = await readFile(path);
      // Some are scripts that name the real library.
      if (file.toString('latin1', 1, 4) !== 'ELF' || !needed.includes(readDynamic(file, 'soname')[0] ?? '')) continue;
      for (const { name, isDefined } of readSymbols(file, 'dynamicSymbols')) {
        if (isDefined) versions.set(name, (versions.get(name) ?? 0) + 1);
      }
    }
    const [linker = ''] = recipe.link;
    // Given no object at all, ld writes a file that has no soname.
    const object = recipe.link.find((word) => word.endsWith('/crtn.o')) ?? '';
    const empty: string[] = [];
    await withScratch(async (folder) => {
      for (const name of needed) {
        const args = ['-m', valueOf(recipe.link, '-m'), '-shared', '-soname', name, object, '-o', join(folder, name)];
        await runTool(linker, args, { env: recipe.env });
        empty.push(publish(entry, join(folder, name)));
      }
    });
    writeRecord(join(entry, 'stubs.json'), {
      inputs: [...empty, ...archives],
      symbols: [...versions].flatMap(([name, count]) => (count === 1 || name === anyVersionWillDo ? name : [])),
      stamps: stampFiles([...traced, ...empty]),
    } satisfies StubRecord);
  }

  command(link: Command): Command {
    const libraries = link.findLastIndex((word) => word.startsWith('-l'));
    const words = link.toSpliced(libraries, 0, '--no-as-needed', ...this.record.inputs);
    return [...without(words, /^-l/), '-z', 'undefs'];
  }

  /** Whether the real libraries define all that a library linked against the stubs needs. */
  satisfies(library: Buffer): boolean {
    return readSymbols(library, 'dynamicSymbols').every(
      ({ name, isDefined, isWeak }) =>
        isDefined || this.symbols.has(name) || isDefinedByWorker(name) || (isWeak && /^_(_|ITM)/.test(name)),
    );
  }
}
