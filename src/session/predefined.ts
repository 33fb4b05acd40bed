// Answers a cell's top-level #if from the compiler's own macros, which are fetched only when one asks.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Scope } from '../language/scope/scope.js';
import type { CellSource } from '../language/syntax/cell.js';
import { includesIn } from '../language/syntax/includes.js';
import { type Macro, parseDirective, parseMacro } from '../language/syntax/macros.js';
import { type ParsedCell, parseCell } from '../language/syntax/parse.js';
import { tokenize } from '../language/syntax/tokens.js';
import { userFolders } from '../toolchain/flags.js';
import type { Device } from '../device/device.js';
import type { CellBuilder } from './builders.js';
import type { Settings } from './notebook.js';

/** What a cell is compiled for, and with. */
export interface Target extends Settings {
  device: Device;
  builder: CellBuilder;
}

class Consulted extends Error {}

export async function parseWithMacros(source: CellSource, scope: Scope, target: Target): Promise<ParsedCell> {
  const { device, builder, flags, cwd } = target;
  const folders = [cwd, ...userFolders(flags), ...device.toolkit.includeDirs, '/usr/include'];
  const hasInclude = (header: string) => {
    const name = header.replace(/^[<"]|[>"]$/g, '');
    return /^<\w+>$/.test(header) || folders.some((folder) => existsSync(resolve(cwd, folder, name)));
  };
  const refuse = () => {
    throw new Consulted();
  };
  try {
    return parseCell(source, scope, { macro: refuse, hasInclude });
  } catch (error) {
    if (!(error instanceof Consulted)) throw error;
  }

  const own = includesIn(source.text).map(({ header }) => header);
  const names = new Set([...scope.state.headers.map(({ name }) => name), ...own].filter((name) => /^[<"]/.test(name)));
  const lines = [...names].flatMap((name) => [`#if __has_include(${name})`, `#include ${name}`, '#endif']);
  const unit = { architecture: device.architecture, flags, cwd, anyStandardHeader: false };
  const values = await builder.predefinedMacros({ ...unit, text: `${lines.join('\n')}\n` });
  return parseCell(source, scope, { macro: (name) => asMacro(name, values.get(name)), hasInclude });
}

export function asMacro(name: string, value: string | undefined): Macro | undefined {
  if (value === undefined) return undefined;
  const isFunctionLike = /^\([\w\s,.]*\)\s/.test(value);
  const text = `#define ${name}${isFunctionLike ? '' : ' '}${value}`;
  const [token] = tokenize(text);
  return token && parseMacro(parseDirective({ file: 'icuda', text }, token));
}
