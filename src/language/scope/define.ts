// Adds a cell's definitions to a scope: what replaces what, and which variables cannot survive that.
import { digest } from '../syntax/cell.js';
import { isDefinition, namespacePrefix, type Definition } from '../syntax/item.js';
import { withNested, type Macro, type Macros } from '../syntax/macros.js';
import { reparse, type ParsedCell } from '../syntax/parse.js';
import type { Header } from '../syntax/preprocess.js';
import { changedClass, layoutDigest } from './layout.js';
import { codeDigest, isGlobal, type Entry, type Scope } from './scope.js';

export interface Defined {
  scope: Scope;
  /** The cell's own definitions. */
  fresh: readonly Entry[];
  /** Variables to destroy before the cell runs. Those with a reason in `scope.state.dropped` are worth a note. */
  retired: readonly string[];
  /** Device variables that are reset to their initial value, since their layout changed. */
  reset: readonly string[];
}

export function define(before: Scope, cell: ParsedCell): Defined {
  const macros = new Map(before.macros);
  for (const [name, macro] of cell.macros) {
    if (macro) macros.set(name, macro);
    else macros.delete(name);
  }
  const all = cell.items.filter(isDefinition);
  const definitions = all.filter((one, i) => !all.slice(i + 1).some((later) => repeats(later, one)));
  const declared = new Set(cell.items.flatMap((item) => (item.kind === 'variable' ? item.names : [])));

  const older = before.state.entries.map((entry) => underMacros(entry, cell.macros, macros, before));
  const kept = older.filter(
    (entry) => !isHiddenBy(declared, entry) && !definitions.some((newer) => replaces(newer, entry.definition)),
  );
  const generation = before.state.generation + 1;
  const placed = definitions.map((definition, i): Entry => {
    const previous = older.find((entry) => sharesKey(definition, entry.definition));
    const order = previous?.order ?? before.state.nextOrder + i;
    return { definition, order, generation, values: new Set(), version: nextVersion(definition, previous) };
  });

  const base = before.with({
    generation,
    macros,
    nextOrder: before.state.nextOrder + placed.length,
    entries: [...kept, ...placed],
    headers: mergeHeaders(before.state.headers, cell),
  });
  const { scope, retired } = dropVariables(base, placed);
  const fresh = placed.map((entry) => ({ ...entry, values: valuesOf(entry.definition, scope, declared, definitions) }));
  const reset = kept
    .filter(
      ({ definition: { kind, tokens } }) =>
        kind === 'device-variable' && layoutDigest(before, tokens) !== layoutDigest(scope, tokens),
    )
    .concat(
      kept.filter((entry) => entry.definition.kind === 'device-variable' && !before.state.entries.includes(entry)),
    )
    .flatMap(({ definition }) => [...definition.names.keys()]);
  return { scope: scope.with({ entries: [...kept, ...fresh] }), fresh, retired, reset: [...new Set(reset)] };
}

const sharesKey = (a: Definition, b: Definition) => a.keys.some((key) => b.keys.includes(key));

/** Within one cell, overloads that differ only in their template headers or guards all stay. */
function repeats(later: Definition, earlier: Definition): boolean {
  const isSameVariant = later.template === earlier.template && later.context.guard === earlier.context.guard;
  const constraint = ({ tokens, function: parts }: Definition) =>
    later.template
      ? tokens
          .filter(({ start }) => start < (parts?.headEnd ?? Infinity))
          .map(({ text }) => text)
          .join()
      : '';
  return sharesKey(later, earlier) && isSameVariant && constraint(later) === constraint(earlier);
}

function replaces(newer: Definition, older: Definition): boolean {
  if (sharesKey(newer, older)) return true;
  if (older.kind === 'member' && newer.type && newer.names.has(older.owners[0] ?? '')) {
    return !newer.type.undefinedMembers.has(older.function?.signature ?? [...older.names.keys()].join());
  }
  const isSamePlace = (definition: Definition) =>
    !definition.owners.length && namespacePrefix(definition.context) === namespacePrefix(older.context);
  const name = [...newer.names.keys()].find((candidate) => older.names.has(candidate));
  if (name === undefined || !isSamePlace(newer) || !isSamePlace(older)) return false;

  if (older.kind === 'forward') return newer.kind !== 'type' || Boolean(newer.template) !== Boolean(older.template);
  if (newer.kind === 'forward' || newer.kind === 'prototype') return false;
  if (newer.function && older.function) {
    // A prototype stays only for the default arguments that it alone gives.
    const givesDefaults = older.function.defaults.length > 0 && !newer.function.defaults.length;
    return older.kind === 'prototype' && newer.function.signature === older.function.signature && !givesDefaults;
  }
  // A function and anything else cannot share a name, but a template keeps its specialisations.
  return Boolean(newer.function) !== Boolean(older.function) && newer.kind !== 'other' && older.kind !== 'other';
}

function isHiddenBy(variables: ReadonlySet<string>, entry: Entry): boolean {
  const { kind, names } = entry.definition;
  return (
    (kind === 'constant' || kind === 'device-variable') &&
    isGlobal(entry) &&
    [...names.keys()].some((name) => variables.has(name))
  );
}

function nextVersion(definition: Definition, previous: Entry | undefined): string {
  const isUnchanged = previous && codeDigest(previous.definition) === codeDigest(definition);
  if (isUnchanged && definition.kind !== 'namespace-variable') return previous.version;
  return digest(codeDigest(definition), previous?.version ?? '');
}

/** Reparses a definition under changed macros. A new value affects only code that already used or tested the macro. */
function underMacros(entry: Entry, changes: ReadonlyMap<string, Macro | undefined>, all: Macros, outer: Scope): Entry {
  const { macros, tested } = entry.definition;
  const reaching = [...changes].filter(([name, macro]) => (macro && macros.has(name)) || tested.has(name));
  if (!reaching.length) return entry;

  const updated = new Map([...macros].filter(([name]) => !reaching.some(([changed]) => changed === name)));
  const newValues = withNested(
    reaching.flatMap(([, macro]) => macro ?? []),
    (name) => all.get(name),
  );
  const definition = reparse(entry.definition, new Map([...updated, ...newValues]), outer);
  const gained = [...definition.mentions].filter((name) => !entry.definition.mentions.has(name));
  const isSame = codeDigest(definition) === codeDigest(entry.definition);
  if (isSame && !reaching.some(([name]) => tested.has(name))) return entry;
  return {
    ...entry,
    definition,
    values: new Set([...entry.values, ...gained]),
    version: isSame ? entry.version : nextVersion(definition, entry),
  };
}

function mergeHeaders(older: readonly Header[], cell: ParsedCell): Header[] {
  const updated = older.map((header) => ({
    ...header,
    macros: new Map([...header.macros].map(([name, macro]) => [name, cell.macros.get(name) ?? macro])),
  }));
  // A header that a cell includes twice, under different macros, is meant to be read twice.
  const isIncludedAgain = ({ name }: Header) => cell.headers.some((header) => header.name === name);
  const inPlace = updated.flatMap((header, i) => {
    if (!isIncludedAgain(header)) return [header];
    return updated.findIndex(({ name }) => name === header.name) === i
      ? cell.headers.filter(({ name }) => name === header.name)
      : [];
  });
  return [...inPlace, ...cell.headers.filter((header) => !inPlace.includes(header))];
}

function valuesOf(
  definition: Definition,
  scope: Scope,
  declared: ReadonlySet<string>,
  siblings: readonly Definition[],
): Set<string> {
  const isValue = (name: string) => {
    if (definition.onlyCalled.has(name) && siblings.some((other) => other.function && other.names.has(name)))
      return false;
    return declared.has(name) || ['variable', 'constant'].includes(scope.kindOf(name) ?? '');
  };
  return new Set([...definition.mentions].filter(isValue));
}

function dropVariables(scope: Scope, fresh: readonly Entry[]): { scope: Scope; retired: string[] } {
  const variables = new Map(scope.state.variables);
  const dropped = new Map(scope.state.dropped);
  const retired: string[] = [];
  const retire = (name: string, reason?: string) => {
    if (!variables.delete(name)) return;
    if (reason) dropped.set(name, reason);
    for (const other of variables.values()) {
      if (other.borrows.includes(name))
        retire(other.name, reason ?? `${name}, which it referred to, was defined again`);
    }
    retired.push(name);
  };

  for (const name of fresh
    .filter(isGlobal)
    .flatMap(({ definition }) => (definition.kind === 'prototype' ? [] : [...definition.names.keys()]))) {
    retire(name);
    dropped.delete(name);
  }
  for (const { name, layouts } of variables.values()) {
    const type = layouts.size ? changedClass(scope, layouts) : undefined;
    if (type) retire(name, `the layout of ${type} changed`);
  }
  return { scope: scope.with({ variables, dropped }), retired };
}
