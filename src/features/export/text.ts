// Rewrites the user's code for export: renames what must be renamed, and restores the macros that it was under.
import { type Edit, spanText } from '../../language/syntax/cell.js';
import type { Code, Context } from '../../language/syntax/item.js';
import type { Macros } from '../../language/syntax/macros.js';
import { tokenize } from '../../language/syntax/tokens.js';

export interface Piece {
  text: string;
  /** The macros that the text needs. Absent for generated text. */
  macros?: Macros;
}

export type Renames = ReadonlyMap<string, string>;

/** The comment lines straight above the code. */
function commentAbove({ span }: Code): string {
  const lines = span.cell.text.slice(0, span.start).split('\n');
  if (lines.pop()?.trim() !== '') return '';
  const comments = lines.slice(lines.findLastIndex((line) => !/^\s*\/\//.test(line)) + 1);
  return comments.map((line) => `${line.trim()}\n`).join('');
}

export function rewrite(
  code: Code,
  renames: Renames,
  more: readonly Edit[] = [],
  wrap = (text: string) => text,
): Piece {
  const { span, edits, macros, tokens } = code;
  const written = tokenize(span.cell.text, span.start, span.end);
  const isCut = (offset: number) => [...edits, ...more].some(({ start, end }) => start <= offset && offset < end);
  const renamed = written.flatMap(({ text, start, end }, i): Edit[] => {
    const [before, qualifier] = [written[i - 1]?.text ?? '', written[i - 2]?.text ?? ''];
    const isForeign = before === '.' || before === '->' || (before === '::' && /^(?:std|thrust|cub)$/.test(qualifier));
    const name = renames.get(text);
    return name && name !== text && !isForeign && !isCut(start) ? [{ start, end, text: name }] : [];
  });
  // A name inside a macro's body cannot be edited here, so it is renamed with a `#define` around the code.
  const inBodies = new Set([...macros.values()].flatMap(({ body }) => body.map(({ text }) => text)));
  const hidden = [...renames].filter(
    ([from, to]) => from !== to && inBodies.has(from) && tokens.some(({ text }) => text === from),
  );
  const lines = [
    ...hidden.map(([from, to]) => `#define ${from} ${to}`),
    commentAbove(code) + wrap(spanText(span, [...edits, ...more, ...renamed]).trim()),
    ...hidden.map(([from]) => `#undef ${from}`),
  ];
  return { text: lines.join('\n'), macros };
}

/** Puts a definition back inside the namespaces, linkage, packing and guard that it was written in. */
export function within({ guard, pack, namespaces, hasCLinkage }: Context, renames: Renames, text: string): string {
  const blocks = namespaces.map(
    ({ name, isInline }, depth) =>
      `${isInline ? 'inline ' : ''}namespace ${(depth === 0 && renames.get(name)) || name} {`,
  );
  if (hasCLinkage) blocks.push('extern "C" {');
  const [before, after] = [
    [guard && `#if ${guard}`, pack && `#pragma pack(push, ${pack})`, ...blocks],
    ['}'.repeat(blocks.length), pack && '#pragma pack(pop)', guard && '#endif'],
  ];
  return [...before, text, ...after].filter(Boolean).join('\n');
}

/** Joins pieces in their final order, defining and undefining macros only where the next piece needs it. */
export function assemble(pieces: readonly Piece[]): string {
  const inForce = new Map<string, string>();
  const lines: string[] = [];
  for (const { text, macros = new Map() as Macros } of pieces) {
    const wanted = new Map([...macros].map(([name, { span }]) => [name, spanText(span).trim()]));
    for (const name of new Set([...tokenize(text).map((token) => token.text), ...wanted.keys()])) {
      const definition = wanted.get(name);
      if (inForce.get(name) === definition) continue;
      if (inForce.delete(name)) lines.push(`#undef ${name}`);
      if (definition === undefined) continue;
      inForce.set(name, definition);
      lines.push(definition);
    }
    lines.push(text);
  }
  return `${lines.join('\n').replace(/^\n+/, '')}\n`;
}
