import { type CellSource, SourceError, wholeOf } from './cell.js';
import { isDefinition, type Context, type Definition, type Item } from './item.js';
import type { MacroChanges, Macros } from './macros.js';
import type { NameContext, NameKind } from './names.js';
import {
  type Branches,
  everyBranch,
  type Header,
  type MacroContext,
  type MacroStacks,
  preprocess,
  type Preprocessed,
} from './preprocess.js';
import { split, topLevel } from './split.js';

export interface ParsedCell {
  source: CellSource;
  /** It defines `main`. */
  isProgram: boolean;
  items: readonly Item[];
  headers: readonly Header[];
  /** Each macro's state at the end of the cell; undefined after `#undef`. */
  macros: MacroChanges;
  pushedMacros: MacroStacks;
}

/** What earlier cells have declared. */
export interface OuterScope extends Omit<NameContext, 'isProgram'>, MacroContext {}

export function parseCell(cell: CellSource, outer: OuterScope, branches = everyBranch, context = topLevel): ParsedCell {
  try {
    return readCell(cell, outer, branches, context);
  } catch (error) {
    // A stack overflow: templates and statements can nest without brackets, which have their own limit.
    throw error instanceof RangeError ? new SourceError('this cell nests too deeply', { cell, start: 0 }) : error;
  }
}

function readCell(cell: CellSource, outer: OuterScope, branches: Branches, context: Context): ParsedCell {
  const source = preprocess(wholeOf(cell), outer, branches);
  // Two passes: a definition takes effect for its whole cell, so the first only gathers the names.
  const gathered = readItems(source, outer, false, [], context);
  const isProgram = gathered.some(
    (item) => item.kind === 'function' && item.keys.some((key) => key.startsWith('main(')),
  );
  const items = readItems(source, outer, isProgram, gathered.filter(isDefinition), context);
  const { headers, macros, pushedMacros } = source;
  return { source: cell, isProgram, items, headers, macros, pushedMacros };
}

/** Reads a definition again under new values of its macros. */
export function reparse(definition: Definition, macros: Macros, outer: OuterScope): Definition {
  const source = preprocess(definition.span, { macros, externalMacros: outer.externalMacros }, everyBranch);
  const cutAt = ({ edits }: Item) => edits.map(({ start }) => start).join();
  const again = readItems(source, outer, false, [], definition.context).find(
    (item) => cutAt(item) === cutAt(definition),
  );

  return again && isDefinition(again) ? { ...again, span: definition.span } : { ...definition, macros };
}

function readItems(
  source: Preprocessed,
  outer: OuterScope,
  isProgram: boolean,
  known: readonly Item[],
  context: Context,
): Item[] {
  const kinds = new Map<string, NameKind>();
  const aliases = new Map<string, readonly string[] | undefined>();
  const learn = (item: Item) => {
    if (item.kind === 'variable') for (const name of item.names) kinds.set(name, 'variable');
    if (!isDefinition(item) || item.kind === 'member') return;
    for (const [name, kind] of item.names) {
      kinds.set(name, kind);
      aliases.set(name, aliasTarget(item));
    }
  };
  known.forEach(learn);
  const nameContext: NameContext = {
    kindOf: (name) => kinds.get(name) ?? outer.kindOf(name),
    aliasOf: (name) => (aliases.has(name) ? aliases.get(name) : outer.aliasOf(name)),
    isExtern: outer.isExtern,
    isProgram,
  };
  return split(source, nameContext, learn, context);
}

/** The type that a simple `using` or `typedef` names. */
export function aliasTarget({ kind, tokens, template, names }: Definition): readonly string[] | undefined {
  if (kind !== 'alias' || template || names.size !== 1) return undefined;
  const texts = tokens.slice(0, -1).map(({ text }) => text);
  if (texts[0] === 'using') return texts.slice(3);
  return texts[0] === 'typedef' && names.has(texts.at(-1) ?? '') ? texts.slice(1, -1) : undefined;
}
