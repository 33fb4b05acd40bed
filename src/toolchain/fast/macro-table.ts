// The macros that a prelude defines, so that a unit's own text can be preprocessed without the headers.
import { directivesIn } from '../../language/syntax/includes.js';
import { withoutComments } from '../../language/syntax/lexer.js';

/** Each macro's directive, after a line mark that says whether it is a system header's: gcc expands those differently. */
export type MacroTable = Record<string, string>;

const definition = /^#define (\w+)(\([^)]*\))?(.*)$/gm;

function wordsIn(text: string): string[] {
  return text.match(/[A-Za-z_]\w*/g) ?? [];
}

/**
 * `history` is the output of `gcc -E -dD`, which tells where macros were defined, and `final` that of `gcc -E -dM`,
 * which alone is right about `#pragma pop_macro`. The compiler's own macros need no entry unless they were changed.
 */
export function readMacros(history: string, final: string): MacroTable {
  const origins = new Map<string, string>();
  const builtIn = new Set<string>();
  let [file, flags] = ['', ''];
  for (const [line, markedFile, markFlags = ''] of history.matchAll(/^(?:# \d+ "(.*)"(?: [12])?(.*)|#define .*)$/gm)) {
    if (markedFile !== undefined) [file, flags] = [markedFile, markFlags];
    else if (file.startsWith('<')) builtIn.add(line.trimEnd());
    else origins.set(line.trimEnd(), flags);
  }
  const table: MacroTable = {};
  const nameOf = (line: string) => wordsIn(line)[1] ?? '';
  for (const line of builtIn) table[nameOf(line)] = `#undef ${nameOf(line)}`;
  for (const [line, name = ''] of final.matchAll(definition)) {
    const mark = `# 1 "prelude"${origins.get(line.trimEnd()) ?? ''}`;
    table[name] = builtIn.has(line.trimEnd()) ? '' : `${name in table ? `#undef ${name}\n` : ''}${mark}\n${line}`;
  }
  return table;
}

/** The macros that may expand differently for host and device. One that pastes tokens could reach any other. */
export function sideDependentMacros(hostFinal: string, deviceFinal: string): string[] {
  const [host, device] = [new Set(hostFinal.split('\n')), new Set(deviceFinal.split('\n'))];
  const lines = [...host, ...device].filter((line) => line.includes('##') || !host.has(line) || !device.has(line));
  return [...new Set(lines.map((line) => wordsIn(line)[1] ?? ''))];
}

/** The macros that a text can reach, given that it includes nothing and pastes no tokens. */
export function reachableMacros(text: string, table: MacroTable): Set<string> {
  const reached = new Set(wordsIn(text));
  for (const name of reached) {
    if (Object.hasOwn(table, name)) for (const word of wordsIn(table[name] ?? '')) reached.add(word);
  }
  return reached;
}

const wholeFiles = new WeakMap<MacroTable, string>();

export function macroFile(table: MacroTable, names?: Iterable<string>): string {
  if (names) return `${[...names].flatMap((name) => (Object.hasOwn(table, name) && table[name]) || []).join('\n')}\n`;
  const text = wholeFiles.get(table) ?? macroFile(table, Object.keys(table));
  wholeFiles.set(table, text);
  return text;
}

/** The names that could change these headers if they were defined as macros. `sources` are the files' texts. */
export function sensitiveNames(history: string, sources: readonly string[]): Set<string> {
  const withoutParameters = history.replace(definition, (_, name: string, parameters = '', body: string = '') => {
    const own = wordsIn(parameters as string);
    return [name, ...wordsIn(body).filter((word) => !own.includes(word))].join(' ');
  });
  const tests = sources.flatMap(directivesIn).flatMap(({ text }) => (/^#\s*(if|elif|undef)/.test(text) ? text : []));
  const code = [withoutParameters.replace(/^# \d.*/gm, ''), ...tests].join('\n');
  return new Set(wordsIn(withoutComments(code, 'literal')));
}
