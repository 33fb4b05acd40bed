// Runs the compiler's preprocessor on a unit, to learn which lines of which files it keeps.
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { cachePath, packagePath } from '../base/paths.js';
import type { FileTrace } from '../language/syntax/user-header.js';
import { presentFiles } from './build-cache.js';
import { cacheKey } from './cache-key.js';
import { commonFlags } from './flags.js';
import { stem } from './job.js';
import { enteredFiles } from './line-marks.js';
import { parseMessages } from './messages.js';
import { runTool } from './run.js';
import { changedSince, type Stamp, stampFiles, stampsMatch } from './stamps.js';
import { ensurePrivateCache, readRecord, touch, withScratch, writeRecord } from './store.js';
import type { CompilerMessage, Toolkit, Unit } from './types.js';

export interface Trace {
  /** The user's headers, each after those that it includes, and the `icuda_…` files that the unit's `#line`s make up. */
  files: FileTrace[];
  /** The `#define` lines of the user's headers that hold at the end, for host code. */
  defines: string[];
  errors: CompilerMessage[];
}

interface TraceRecord {
  trace: Trace;
  stamps: Stamp[];
  names: string[];
  present: string[];
}

/** nvcc -E runs the device pass, and these flags turn it into the host pass. */
const passes = { host: ',-U__CUDA_ARCH__,-UCUDA_DOUBLE_MATH_FUNCTIONS', device: '' };
const choosesArchitectures = /^--?(gencode|generate-code|code|gpu-code)(=|$)/;

export async function tracePreprocessor(toolkit: Toolkit, unit: Unit, signal: AbortSignal): Promise<Trace> {
  // nvcc refuses to preprocess for several architectures.
  const own = unit.flags.filter(
    (flag, i) =>
      !choosesArchitectures.test(flag) && !/^--?(gencode|generate-code|code|gpu-code)$/.test(unit.flags[i - 1] ?? ''),
  );
  const flags = commonFlags(toolkit, { ...unit, flags: own });
  ensurePrivateCache();
  const path = cachePath('builds', `${cacheKey(toolkit, 'trace', flags, unit.text, unit.cwd)}.json`);
  const known = readRecord<TraceRecord>(path);
  if (
    known &&
    stampsMatch(known.stamps, unit.cwd) &&
    String(presentFiles(unit, new Set(known.names))) === String(known.present)
  ) {
    touch(path);
    return known.trace;
  }

  const started = Date.now();
  const [host, device] = await withScratch(async (scratch) => {
    const source = join(scratch, `${stem}.cu`);
    await writeFile(source, unit.text);
    const run = (pass: string) =>
      runTool(toolkit.nvcc, [...flags, '-E', '-Xcompiler', `-dD,-dI${pass}`, source], {
        cwd: unit.cwd,
        env: { TMPDIR: scratch },
        signal,
      });
    return Promise.all([run(passes.host), run(passes.device)]);
  });
  const reader = new TraceReader(unit.cwd, [...toolkit.includeDirs, packagePath('src')]);
  reader.read(host.stdout, 'host');
  reader.read(device.stdout, 'device');
  const errors = parseMessages(host.stderr + device.stderr, { cwd: unit.cwd, failed: false }).filter(
    ({ severity }) => severity === 'error',
  );
  const trace = { files: [...reader.files.values()], defines: [...reader.defines.values()], errors };

  const paths = trace.files.map((file) => file.path);
  if (host.ok && device.ok && !changedSince(paths, started, unit.cwd)) {
    const entered = enteredFiles(host.stdout, device.stdout);
    const asked = unit.text.match(/(?<=__has_include\s*\(\s*["<])[^">]+/g) ?? [];
    const names = new Set([...entered, ...asked].join('/').split('/'));
    const record = {
      trace,
      stamps: stampFiles(entered, unit.cwd),
      names: [...names],
      present: presentFiles(unit, names),
    };
    writeRecord(path, record satisfies TraceRecord);
  }
  return trace;
}

class TraceReader {
  readonly files = new Map<
    string,
    { path: string; lines: Record<'host' | 'device', number[]>; includes: FileTrace['includes'][number][] }
  >();
  readonly defines = new Map<string, string>();

  constructor(
    private readonly cwd: string,
    private readonly libraryFolders: string[],
  ) {}

  read(output: string, pass: 'host' | 'device'): void {
    const marks = [...output.matchAll(/^# (\d+) "((?:[^"\\\n]|\\.)*)"(.*)\n/gm)];
    let [previous, includeLine] = ['', 0];
    marks.forEach(({ 0: mark, 1: first, 2: quoted = '', 3: flags = '', index }, i) => {
      const name = quoted.replace(/\\(.)/g, '$1');
      const path = /^icuda_[a-z]+$/.test(name) ? name : resolve(this.cwd, name);
      if (basename(name) === 'cuda_runtime.h' && !flags.includes('2')) this.libraryFolders.push(dirname(path));
      const isEntered =
        flags === ' 1' && !name.startsWith('<') && !this.libraryFolders.some((folder) => path.startsWith(`${folder}/`));
      if (!this.files.has(path) && (isEntered || (path === name && !name.startsWith('/'))))
        this.files.set(path, { path, lines: { host: [], device: [] }, includes: [] });
      const [file, includer] = [this.files.get(path), this.files.get(previous)];
      if (isEntered && includer && !includer.includes.some(({ line }) => line === includeLine))
        includer.includes.push({ line: includeLine, path });
      // Moving a file to the end on each return to it puts it after those that it includes.
      if (file && pass === 'host' && this.files.delete(path)) this.files.set(path, file);
      previous = path;
      if (!file) return;

      output
        .slice(index + mark.length, marks[i + 1]?.index)
        .split('\n')
        .forEach((text, offset) => {
          if (text.trim()) file.lines[pass].push(Number(first) + offset);
          if (text.startsWith('#include')) includeLine = Number(first) + offset;
          const [, directive, macro = ''] =
            (pass === 'host' && path.startsWith('/') && /^#(define|undef) (\w+)/.exec(text)) || [];
          if (directive === 'define') this.defines.set(macro, text);
          if (directive === 'undef') this.defines.delete(macro);
        });
    });
  }
}
