// Reads the user's own headers for what they define. nvcc still gets them whole, so one that cannot be parsed is no error.
import { type CellSource, digest, lineOf, SourceError, type Span, wholeOf } from './cell.js';
import { plainDefinition } from './classify.js';
import { type Definition, isDefinition } from './item.js';
import { directivesOf, type Macros } from './macros.js';
import type { NameKind } from './names.js';
import { type OuterScope, parseCell } from './parse.js';
import { type Branches, opensBranch } from './preprocess.js';
import { topLevel } from './split.js';

/** What the compiler's preprocessor did with one file. */
export interface FileTrace {
  path: string;
  /** The lines that left any output, in each of nvcc's passes. */
  lines: Record<'host' | 'device', readonly number[]>;
  /** The user's files that it entered, each with the line of its `#include`. */
  includes: readonly { line: number; path: string }[];
}

export interface UserHeader extends FileTrace {
  source: CellSource;
  /** False if it is too large, or beyond the parser. Only the names of its types are known then. */
  isParsed: boolean;
  definitions: readonly Definition[];
}

/** Headers are parsed until their text adds up to this. More is a library, and parsing it would hold up the cell. */
const maxParsedLength = 400_000;

export function readUserHeaders(
  files: readonly (FileTrace & { text: string })[],
  outer: OuterScope,
  externalMacros: Macros,
): UserHeader[] {
  const kinds = new Map<string, NameKind>();
  const scope: OuterScope = {
    ...{ macros: outer.macros, externalMacros, aliasOf: outer.aliasOf, isExtern: () => false },
    kindOf: (name) => kinds.get(name),
  };
  let room = maxParsedLength;
  return files.map(({ text, ...trace }) => {
    const source = { file: trace.path, text };
    const parsed = text.length <= room ? definitionsIn(source, scope, trace) : undefined;
    if (parsed) room -= text.length;
    const definitions = parsed ?? [unparsed(source, scope)];
    for (const { kind, names } of definitions) if (kind !== 'member') names.forEach((as, name) => kinds.set(name, as));
    return { ...trace, source, isParsed: parsed !== undefined, definitions };
  });
}

function definitionsIn(source: CellSource, scope: OuterScope, trace: FileTrace): Definition[] | undefined {
  try {
    const { items } = parseCell(source, scope, branchesOf(source, trace), { ...topLevel, header: source.file });
    return items.filter(isDefinition);
  } catch (error) {
    if (error instanceof SourceError) return undefined;
    throw error;
  }
}

/** A branch was taken if any line of it left output. */
function branchesOf(source: CellSource, { lines }: FileTrace): Branches {
  const ends = new Map<number, number>();
  const open: Span[] = [];
  for (const directive of directivesOf(wholeOf(source))) {
    const closed = /^(el|endif)/.test(directive.name) ? open.pop() : undefined;
    if (closed) ends.set(closed.start, lineOf(directive.span));
    if (opensBranch(directive)) open.push(directive.span);
  }
  return (span) => {
    const [first, end] = [lineOf(span), ends.get(span.start) ?? Infinity];
    const isInside = (line: number) => first < line && line < end;
    return { host: lines.host.some(isInside), device: lines.device.some(isInside) };
  };
}

/** Stands for a whole file: any edit changes the layout of all its types, and it may call any function that it names. */
function unparsed(source: CellSource, scope: OuterScope): Definition {
  const types = source.text.matchAll(/\b(?:struct|class|union|enum)\s+(?:class\s+)?(\w+)\s*[:{]/g);
  const [code] = parseCell({ file: source.file, text: `text_${digest(source.text)};` }, scope).items;
  if (!code) throw new Error('a name is no statement');
  const called = new Set(source.text.match(/\b\w+(?=\s*\()/g));
  const whole = { ...code, mentions: called, context: { ...topLevel, header: source.file } };
  return {
    ...plainDefinition(
      whole,
      'type',
      [...types].map(([, name = '']) => [name, 'type']),
    ),
    keys: [],
  };
}
