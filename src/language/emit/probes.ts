// Texts for the compiler's preprocessor, whose output tells which branches are taken and which files are read.
import { type CellSource, type Span, spanText, wholeOf } from '../syntax/cell.js';
import { directivesOf, type Macros, withNested } from '../syntax/macros.js';
import { type Header, opensBranch } from '../syntax/preprocess.js';
import { alwaysIncluded } from './standard-names.js';
import { Writer } from './writer.js';

/** Made-up files. Line N of each stands for the Nth header, the Nth directive, and the branch that that one opens. */
export const probeFiles = { headers: 'icuda_headers', directives: 'icuda_directives', branches: 'icuda_branches' };

const mark = (file: string, index: number) => `#line ${index + 1} "${file}"`;

/** Names no cell, so that editing a cell's code gives the same probe, which is then found in the cache. */
export function headerProbe(headers: readonly Header[]): string {
  const own = headers.map((header, i) =>
    new Writer().header(header).text.replace(/^#line .*$/gm, mark(probeFiles.headers, i)),
  );
  return [...alwaysIncluded.map((name) => `#include <${name}>\n`), ...own].join('');
}

/** A cell's directives without its code, and their spans. Its own values for the `overridden` macros are left out. */
export function branchProbe(
  cell: CellSource,
  outer: { headers: readonly Header[]; macros: Macros },
  overridden: readonly string[] = [],
): { text: string; spans: Span[] } {
  const directives = directivesOf(wholeOf(cell));
  const subjects = (name: string) => directives.flatMap((one) => (one.name === name && one.operands[0]?.text) || []);
  const included = directives.filter(({ name }) => name === 'include').map(({ span }) => spanText(span));
  const headers = outer.headers.filter(({ name }) => !included.some((line) => line.includes(name)));

  const named = directives.flatMap(({ operands }) => operands.flatMap(({ text }) => outer.macros.get(text) ?? []));
  const seesAll = included.some((line) => !line.includes('<'));
  const macros = [...(seesAll ? outer.macros : withNested(named, (name) => outer.macros.get(name))).values()]
    // An include guard from an earlier run counts as undefined, or an edited cell would do nothing when run again.
    .filter(({ name, isDefault }) => !isDefault || !subjects('define').includes(name));

  const own = directives.flatMap((directive, i) => {
    const { name, operands, span } = directive;
    const isLeftOut = /^(define|undef)$/.test(name)
      ? overridden.includes(operands[0]?.text ?? '')
      : /^(error|warning|line)$/.test(name);
    if (isLeftOut) return [];
    return [
      mark(probeFiles.directives, i),
      spanText(span),
      ...(opensBranch(directive) ? [mark(probeFiles.branches, i), 'icuda_taken'] : []),
    ];
  });
  // As in a unit, the macros of earlier cells come after the system headers, which a stray `N` would break.
  const firstUse = own.findIndex((line) => !/^\s*#\s*(?:line |include\s*<)/.test(line));
  own.splice(Math.max(0, firstUse - 1), 0, ...macros.map(({ span }) => spanText(span)));
  return { text: `${headerProbe(headers)}${own.join('\n')}\n`, spans: directives.map(({ span }) => span) };
}
