// Completion and Shift-Tab on a magic's line.
import type { MagicInfo } from '../../session/magic-info.js';
import type { Completions } from '../../session/evaluator.js';

function lineBefore(code: string, cursor: number): string {
  return code.slice(code.slice(0, cursor).lastIndexOf('\n') + 1, cursor).trimStart();
}

/** Completes a magic's name or option. Undefined where C++ names are wanted instead, as after `%ptx `. */
export function completeMagic(code: string, cursor: number, magics: readonly MagicInfo[]): Completions | undefined {
  const [name = '', ...rest] = lineBefore(code, cursor).split(/\s+/);
  if (!/^%%?[\w-]*$/.test(name)) return undefined;
  const word = rest.at(-1);
  if (word === undefined) {
    const fitting = magics.filter((magic) => magic.name.startsWith(name) || magic.name.startsWith(`%${name}`));
    const matches = fitting.map((magic) => ({ text: magic.name, type: 'magic', signature: magic.summary }));
    return { start: cursor - name.length, end: cursor, matches };
  }
  if (!word.startsWith('-')) return undefined;
  const matches = (magicNamed(name, magics)?.flags ?? [])
    .map(({ name, help }) => ({ text: `--${name}`, type: 'option', signature: help }))
    .filter(({ text }) => text.startsWith(word));
  return { start: cursor - word.length, end: cursor, matches };
}

export function inspectMagic(code: string, cursor: number, magics: readonly MagicInfo[]): string | undefined {
  const [name = ''] = (lineBefore(code, cursor) + code.slice(cursor)).split(/\s/, 1);
  const magic = magicNamed(name, magics);
  if (!magic) return undefined;
  const flags = (magic.flags ?? []).map(({ name, value, help }) => ({
    form: `--${name}${value ? ` ${value}` : ''}`,
    help,
  }));
  const usage = [magic.name, ...flags.map(({ form }) => `[${form}]`), magic.operands ?? ''].join(' ').trim();
  const details = [...flags.map(({ form, help }) => `${form}: ${help}`), ...(magic.details ?? [])];
  return [usage, magic.summary, details.join('\n')].filter(Boolean).join('\n\n');
}

function magicNamed(name: string, magics: readonly MagicInfo[]): MagicInfo | undefined {
  return magics.find((magic) => magic.name === name || magic.aliases?.includes(name));
}
