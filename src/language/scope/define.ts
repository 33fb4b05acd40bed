// Adds a cell's definitions to a scope, and drops the variables that cannot survive that.
import type { SourceWarning } from '../syntax/cell.js';
import { isDefinition, type Definition } from '../syntax/item.js';
import { type MacroChanges, macroText, withChanges } from '../syntax/macros.js';
import type { ParsedCell } from '../syntax/parse.js';
import type { Header } from '../syntax/preprocess.js';
import { changedType, layoutDigest } from './layout.js';
import { nextVersion, overrides, repeats, replaces, sharesKey } from './replacing.js';
import { type Entry, isGlobal, nothingWithdrawn, type PlacedHeader, type Scope } from './scope.js';
import { underMacros } from './under-macros.js';

export interface Defined {
  scope: Scope;
  /** The cell's own definitions. */
  fresh: readonly Entry[];
  /** Variables to destroy before the cell runs. Those with a reason in `scope.state.dropped` are worth a note. */
  retired: readonly string[];
  warnings: readonly SourceWarning[];
}

export function define(before: Scope, cell: ParsedCell): Defined {
  const { withdrawn, nextOrder } = before.state;
  const macros = withChanges(before.macros, cell.macros);
  const all = cell.items.filter(isDefinition);
  const definitions = all.filter((one, i) => !all.slice(i + 1).some((later) => repeats(later, one)));
  const declared = new Set(cell.items.flatMap((item) => (item.kind === 'variable' ? item.names : [])));

  // What happens between push_macro and pop_macro is meant for the code that stands there.
  const isPushed = (name: string) => before.pushedMacros.get(name)?.length || cell.pushedMacros.get(name)?.length;
  const changes = new Map([...withdrawn.macros, ...[...cell.macros].filter(([name]) => !isPushed(name))]);
  const replaced = new Map([...before.macros, ...withdrawn.oldMacros]);
  const older = before.state.entries.map((entry) => underMacros(entry, changes, replaced, macros, before));
  const survives = (entry: Entry) =>
    !isHiddenBy(declared, entry) &&
    !definitions.some((newer) => (entry.definition.context.header ? overrides : replaces)(newer, entry.definition));
  const kept = [...older, ...uncovered(before, older)].filter(survives);

  const generation = before.state.generation + 1;
  const placed = definitions.map((definition, i): Entry => {
    const previous = [...withdrawn.entries, ...older].find((entry) => sharesKey(definition, entry.definition));
    const order = previous?.order ?? nextOrder + i;
    return { definition, order, generation, values: new Set(), version: nextVersion(definition, previous) };
  });
  const base = before.with({
    ...{ generation, macros, nextOrder: nextOrder + placed.length, entries: [...kept, ...placed] },
    pushedMacros: new Map([...cell.pushedMacros].filter(([, stack]) => stack.length)),
    headers: headersAfter(before, cell, changes),
    withdrawn: nothingWithdrawn,
  });
  const { scope, retired } = dropVariables(base, placed, withdrawn.variables);
  const fresh = placed.map((entry) => ({ ...entry, values: valuesOf(entry.definition, scope, declared, definitions) }));
  const changed = kept.filter((entry) => older.includes(entry) && !before.state.entries.includes(entry));
  return {
    ...{ scope: scope.with({ entries: [...kept, ...fresh] }), fresh, retired: [...withdrawn.retired, ...retired] },
    warnings: changedAfterUndef(cell, changed, before),
  };
}

/** The device variables that start again from their initial value, since their layout changed. */
export function resetVariables(before: Scope, after: Scope, fresh: readonly Entry[]): string[] {
  const isReset = ({ definition }: Entry) => {
    const old = before.state.entries.find((entry) => sharesKey(definition, entry.definition));
    return old && layoutDigest(before, old.definition.tokens) !== layoutDigest(after, definition.tokens);
  };
  return after.state.entries
    .filter((entry) => entry.definition.kind === 'device-variable' && !fresh.includes(entry) && isReset(entry))
    .flatMap(({ definition }) => [...definition.names.keys()]);
}

/** The definitions that a withdrawn one had replaced, and that hold again now. */
function uncovered(scope: Scope, live: readonly Entry[]): Entry[] {
  const { withdrawn, records, userHeaders } = scope.state;
  if (!withdrawn.entries.length) return [];
  const earlier = [...userHeaders.files, ...records].flatMap(({ definitions }) => definitions);
  const found = withdrawn.entries.flatMap((gone) => {
    const definition = earlier.findLast((one) => one.kind !== 'prototype' && sharesKey(one, gone.definition));
    if (!definition || live.some((entry) => replaces(entry.definition, definition))) return [];
    const values = valuesOf(definition, scope, new Set(), []);
    const entry = { ...gone, definition, values, version: nextVersion(definition, gone) };
    const changed = [...scope.macros].filter(
      ([name, now]) => macroText(now) !== macroText(definition.macros.get(name)),
    );
    return underMacros(entry, new Map(changed), definition.macros, scope.macros, scope);
  });
  return found.filter((entry, i) => found.findIndex((other) => other.definition.keys === entry.definition.keys) === i);
}

/** In a file, `#undef` and a new `#define` leave the code above alone. Here they count as an edit. */
function changedAfterUndef({ source, macros }: ParsedCell, changed: readonly Entry[], before: Scope): SourceWarning[] {
  return [...macros].flatMap(([name, macro]) => {
    const users = changed.filter(({ definition }) => definition.macros.has(name) || definition.tested.has(name));
    const start = users.length ? source.text.search(new RegExp(`#\\s*undef\\s+${name}\\b`)) : -1;
    if (start < 0 || macroText(macro) === macroText(before.macros.get(name))) return [];
    const names = users.flatMap(({ definition }) => [...definition.names.keys()]).join(', ');
    return {
      at: { cell: source, start },
      sentence: `changing ${name} also changes ${names} of earlier cells, which it would not in a file.`,
      advice: `To leave them as they were, put #pragma push_macro("${name}") first. To change them, leave out the #undef.`,
    };
  });
}

function isHiddenBy(variables: ReadonlySet<string>, entry: Entry): boolean {
  const { kind, names, context } = entry.definition;
  const isValue = (kind === 'constant' || kind.endsWith('-variable')) && !context.header;
  return isValue && isGlobal(entry) && [...names.keys()].some((name) => variables.has(name));
}

/** The notebook's headers with a cell's. One that is included again keeps its place. */
export function headersAfter(
  { state }: Scope,
  cell: Pick<ParsedCell, 'headers'> & Partial<Pick<ParsedCell, 'items'>>,
  changes: MacroChanges,
): PlacedHeader[] {
  const updated = state.headers.map((header) => {
    const macros = [...header.macros].flatMap(([name, macro]) => {
      const isWithdrawn = state.withdrawn.macros.has(name) && !changes.get(name);
      return isWithdrawn ? [] : [[name, changes.get(name) ?? macro] as const];
    });
    return { ...header, macros: new Map(macros) };
  });
  const own = cell.headers.map((header): PlacedHeader => {
    const above = cell.items?.filter((item) => item.span.start < header.span.start) ?? [];
    const declared = above.flatMap((item) => (item.kind === 'variable' ? item.names : []));
    const order = state.nextOrder + above.filter(isDefinition).length;
    return { ...header, order, variables: new Set([...state.variables.keys(), ...declared]) };
  });
  // A header that a cell includes twice, under different macros, is meant to be read twice.
  const isSame = (a: Header, b: Header) => a.name === b.name && a.guard === b.guard;
  const inPlace = updated.flatMap((header, i): PlacedHeader[] => {
    const again = own.filter((other) => isSame(other, header)).map((other) => ({ ...other, order: header.order }));
    if (!again.length) return [header];
    return updated.findIndex((other) => isSame(other, header)) === i ? again : [];
  });
  return [...inPlace, ...own.filter((header) => !updated.some((other) => isSame(other, header)))];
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

function dropVariables(scope: Scope, fresh: readonly Entry[], removed: readonly string[]) {
  const variables = new Map(scope.state.variables);
  const dropped = new Map(scope.state.dropped);
  const retired: string[] = [];
  const retire = (name: string, reason?: string, fate = 'was defined again') => {
    if (!variables.delete(name)) return;
    if (reason) dropped.set(name, reason);
    for (const other of variables.values()) {
      if (other.borrows.includes(name)) retire(other.name, reason ?? `${name}, which it referred to, ${fate}`);
    }
    retired.push(name);
  };

  for (const name of removed) retire(name, undefined, 'was removed');
  for (const { definition } of fresh) {
    for (const name of definition.kind === 'prototype' ? [] : definition.names.keys()) {
      // C++ lets a variable have the name of a class, as in `struct stat stat`.
      const isOwnType = definition.type && variables.get(name)?.layouts.has(name);
      if (isGlobal({ definition }) && !isOwnType) retire(name);
      if (!retired.includes(name) || isGlobal({ definition })) dropped.delete(name);
    }
  }
  for (const { name, layouts } of variables.values()) {
    const reason = layouts.size ? changedType(scope, layouts) : undefined;
    if (reason) retire(name, reason);
  }
  return { scope: scope.with({ variables, dropped }), retired };
}
