import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cachePath } from '../base/paths.js';
import { cacheKey } from './cache-key.js';
import { commonFlags } from './flags.js';
import { stem } from './job.js';
import { enteredFiles } from './line-marks.js';
import { runTool } from './run.js';
import { type Stamp, stampFiles, stampsMatch } from './stamps.js';
import { readRecord, touch, withScratch, writeRecord } from './store.js';
import type { Toolkit, Unit } from './types.js';

interface MacroRecord {
  macros: [string, string][];
  stamps: Stamp[];
}

/**
 * The macros in force after a unit's text, as host code sees them: `__CUDA_ARCH__` is not among them.
 * A function-like macro's value starts with its parameter list. If a header is missing, those up to it are given.
 */
export async function macrosAfter(toolkit: Toolkit, unit: Unit, signal: AbortSignal): Promise<Map<string, string>> {
  const flags = commonFlags(toolkit, unit);
  const path = cachePath('builds', `${cacheKey(toolkit, 'macros', flags, unit.text)}.json`);
  const record = readRecord<MacroRecord>(path);
  if (record && stampsMatch(record.stamps, unit.cwd)) {
    touch(path);
    return new Map(record.macros);
  }
  const { ok, stdout } = await withScratch(async (scratch) => {
    const source = join(scratch, `${stem}.cu`);
    await writeFile(source, unit.text);
    // nvcc -E runs the device pass, and these flags turn it into the host pass.
    const hostPass = ['-E', '-Xcompiler', '-dD,-U__CUDA_ARCH__,-UCUDA_DOUBLE_MATH_FUNCTIONS'];
    return runTool(toolkit.nvcc, [...flags, ...hostPass, source], { cwd: unit.cwd, env: { TMPDIR: scratch }, signal });
  });
  const macros = new Map<string, string>();
  for (const [, directive, name = '', value = ''] of stdout.matchAll(/^#(define|undef) (\w+) ?(.*)$/gm)) {
    if (directive === 'define') macros.set(name, value.trimEnd());
    else macros.delete(name);
  }
  if (ok) writeRecord(path, { macros: [...macros], stamps: stampFiles(enteredFiles(stdout), unit.cwd) });
  return macros;
}
