// The cache of finished builds. A record, keyed by the request, points to an entry, keyed also by the files read.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { tryFile } from '../base/files.js';
import { cachePath } from '../base/paths.js';
import { cacheKey } from './cache-key.js';
import { commonFlags, inputFiles, userFolders } from './flags.js';
import type { BuildOutput, BuildRequest } from './job.js';
import { linkFlags } from './link.js';
import { changedSince, contentId, digest, type Stamp, stampFiles, stampsMatch } from './stamps.js';
import { publish, readRecord, touch, writeRecord } from './store.js';
import type { Built, Unit } from './types.js';

type CachedBuild = Omit<Built, 'method' | 'seconds' | 'steps' | 'fallback'>;

export type Method = 'fast' | 'plain';

interface BuildRecord {
  built: CachedBuild;
  method: Method;
  /** Stamps of the inputs and of the entry's own files. */
  stamps: Stamp[];
  /** The notebook's folder, if the build read anything from it. */
  cwd?: string;
  /** The file names that the tools looked up, and the files with those names in the user's folders. */
  names: string[];
  present: string[];
}

const recordPath = (key: string) => cachePath('builds', `${key}.json`);

export function buildKey({ toolkit, unit, libraryDirs }: BuildRequest): string {
  const flags = [commonFlags(toolkit, unit), linkFlags(toolkit, unit, libraryDirs), inputFiles(unit.flags)];
  return cacheKey(toolkit, flags, unit.text, unit.sharedNames ?? 'nothing shared');
}

export function findBuild(key: string, unit: Unit, only?: Method): CachedBuild | undefined {
  const path = recordPath(key);
  const record = readRecord<BuildRecord>(path);
  if (!record || (only && only !== record.method)) return undefined;
  if ((record.cwd ?? unit.cwd) !== unit.cwd || !stampsMatch(record.stamps, unit.cwd)) return undefined;
  if (String(presentFiles(unit, new Set(record.names))) !== String(record.present)) return undefined;
  touch(path, dirname(record.built.library));
  return record.built;
}

/** Moves a build's files into the cache. It gets a record only if all of its inputs are known. */
export function storeBuild(key: string, unit: Unit, made: BuildOutput, method: Method, started: number): CachedBuild {
  const inputs = stampFiles(made.inputs, unit.cwd);
  const ownFiles = made.inputs.filter((path) => !path.startsWith('/'));
  const ownTexts = ownFiles.map((path) => tryFile(() => readFileSync(resolve(unit.cwd, path), 'latin1')));
  const ownText = [unit.text, ...ownTexts].join('\n');
  const repeatable = isRepeatable(unit, ownText) && !changedSince(ownFiles, started, unit.cwd);
  const cwd = ownFiles.length ? unit.cwd : undefined;
  const probed = [...ownText.matchAll(/__has_include\s*\(\s*["<]([^">]+)/g)].map(([, name = '']) => name);
  const names = new Set([...made.inputs, ...probed].join('/').split('/'));
  const present = presentFiles(unit, names);

  // A process loads each path only once, so different code must never get the same one.
  const entry = cachePath(
    'builds',
    repeatable ? digest(`${key} ${method} ${cwd} ${present} ${contentId(inputs)}`) : randomUUID(),
  );
  const cached = { ...made.files };
  for (const kind of ['library', 'ptx', 'cubin'] as const) {
    const file = made.files[kind];
    if (file) cached[kind] = publish(entry, file, `cell${extname(file)}`);
  }
  const { kernels, deviceVariables, messages } = made;
  const built: CachedBuild = { ok: true, ...cached, kernels, deviceVariables, messages };
  if (repeatable) {
    const stamps = [...inputs, ...stampFiles(Object.values(cached).filter(Boolean))];
    writeRecord(recordPath(key), { built, method, stamps, cwd, names: [...names], present } satisfies BuildRecord);
  }
  return built;
}

/** False if the result depends on the clock, or on files that the tools do not report. */
function isRepeatable({ flags }: Unit, ownText: string): boolean {
  const hidesInputs = /(^|[ ,=])(@|-optf|--options-file)/.test(flags.join(' '));
  const hasSources = inputFiles(flags).some((file) => !/\.(o|a|so)$/.test(basename(file)));
  return !hidesInputs && !hasSources && !/__(DATE|TIME|TIMESTAMP)__|\.incbin/.test(ownText);
}

/** The files with these names in the user's folders. A new one may shadow a header that a build used. */
export function presentFiles(unit: Unit, names: ReadonlySet<string>): string[] {
  const search = (folder: string, depth: number): string[] =>
    (tryFile(() => readdirSync(resolve(unit.cwd, folder), { withFileTypes: true })) ?? [])
      .filter(({ name }) => names.has(name))
      .flatMap((item) => {
        const path = join(folder, item.name);
        return [...(item.isDirectory() ? [] : [path]), ...(item.isFile() || depth > 3 ? [] : search(path, depth + 1))];
      });
  return userFolders(unit.flags)
    .flatMap((folder) => search(folder, 0))
    .sort();
}
