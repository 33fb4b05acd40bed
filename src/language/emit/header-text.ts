// Writes the user's headers into a unit with some of their definitions edited. Lines keep their file and number.
import { digest, type Edit, lineOf, spanText, wholeOf } from '../syntax/cell.js';
import { directivesIn, includesIn } from '../syntax/includes.js';
import type { Definition } from '../syntax/item.js';
import type { UserHeader } from '../syntax/user-header.js';
import { lineMark } from './writer.js';

/** `texts` has the new text of each definition that changes. The files that `path` includes are written out too. */
export function editedHeader(
  path: string,
  files: readonly UserHeader[],
  texts: ReadonlyMap<Definition, string>,
  including: readonly string[] = [],
): string {
  const file = files.find((one) => one.path === path);
  if (!file?.isParsed) return `#include "${path}"`;
  if (including.includes(path)) return '';
  const { source } = file;
  // The edit keeps the newlines of what it replaces, so the count resumes at its first line.
  const replace = ({ start, end }: Omit<Edit, 'text'>, parts: readonly string[]): Edit => {
    const mark = `\n${lineMark({ cell: source, start })}\n`;
    return { start, end, text: ['', ...parts, ''].join(mark) };
  };

  // `int f(), g();` is two definitions at one place, which are written out together.
  const places = new Map<number, Definition[]>();
  for (const one of file.definitions) places.set(one.span.start, [...(places.get(one.span.start) ?? []), one]);
  const textOf = (one: Definition) => texts.get(one) ?? spanText(one.span, one.edits);
  const definitions = [...texts.keys()]
    .filter((definition) => definition.context.header === path)
    .map(({ span }) => replace(span, (places.get(span.start) ?? []).map(textOf)));
  const includes = includesIn(source.text).flatMap((include) => {
    const entered = file.includes.find(({ line }) => line === lineOf({ cell: source, start: include.start }));
    if (entered) return replace(include, [editedHeader(entered.path, files, texts, [...including, path])]);
    // It was read before, and the preprocessor must not come to the unedited file now.
    return files.some((other) => other.path.endsWith(`/${include.name.replace(/^(\.\.?\/)+/, '')}`)) &&
      include.header.startsWith('"')
      ? replace(include, [])
      : [];
  });
  const pragmas = directivesIn(source.text).filter(({ text }) => /^#\s*pragma\s+(once|GCC system_header)/.test(text));
  // What an unnamed namespace holds cannot be shared between libraries.
  const unnamed = [...source.text.matchAll(/^[ \t]*namespace(?=\s*\{)/gm)].map(({ index, 0: match }) => ({
    ...{ start: index, end: index + match.length, text: 'inline namespace icuda_unnamed' },
  }));

  const edits = [...definitions, ...includes, ...unnamed, ...pragmas.map((pragma) => ({ ...pragma, text: '' }))];
  const text = `${lineMark({ cell: source, start: 0 })}\n${spanText(wholeOf(source), edits)}\n`;
  const once = `icuda_once_${digest(path)}`;
  return pragmas.some((pragma) => pragma.text.includes('once'))
    ? `#ifndef ${once}\n#define ${once}\n${text}#endif`
    : text;
}
