// Answers a notebook's top-level `#if`s as this machine's toolkit would.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { includesIn } from '../../language/syntax/includes.js';
import type { Predefined } from '../../language/syntax/preprocess.js';
import { nothingPredefined } from '../../language/syntax/split.js';
import { asMacro } from '../../session/predefined.js';
import { findToolkit } from '../../toolchain/find.js';
import { macrosAfter } from '../../toolchain/macros.js';

/** A notebook with no condition is exported without a toolkit. */
export async function predefinedFor(cells: readonly string[], cwd: string): Promise<Predefined> {
  const code = cells.join('\n');
  if (!/^\s*#\s*if/m.test(code)) return nothingPredefined;
  const toolkit = await findToolkit();
  const asked = [...code.matchAll(/__has_include\s*\(\s*(.*?)\s*\)/g)].map(([, header = '']) => header);
  const text = [
    ...asked.map((header, i) => `#if __has_include(${header})\n#define ICUDA_HAS_${i}\n#endif`),
    ...cells.flatMap(includesIn).flatMap(({ header }) => (header.startsWith('<') ? `#include ${header}` : [])),
    '',
  ].join('\n');
  const flags = code.match(/(?<=^%flags\b.*\s)-D\S+/gm) ?? [];
  const unit = { text, architecture: 'sm_80', flags, cwd, anyStandardHeader: false };
  const macros = await macrosAfter(toolkit, unit, new AbortController().signal);
  return {
    hasInclude: (header) =>
      macros.has(`ICUDA_HAS_${asked.indexOf(header)}`) || existsSync(resolve(cwd, header.slice(1, -1))),
    macro: (name) => asMacro(name, macros.get(name)),
  };
}
