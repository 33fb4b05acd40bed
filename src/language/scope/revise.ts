// Brings a scope up to date with what lies outside its cells: the user's headers, -D flags, and the #ifs that test them.
import { lineOf, type SourceWarning } from '../syntax/cell.js';
import { type Definition, isDefinition } from '../syntax/item.js';
import { type Macros, macroText } from '../syntax/macros.js';
import type { ParsedCell } from '../syntax/parse.js';
import { define } from './define.js';
import { nextVersion, overrides, replaces } from './replacing.js';
import { type CellRecord, codeDigest, type Conditionals, type Entry, type Scope, type UserHeaders } from './scope.js';
import { underExternalMacros } from './under-macros.js';
import { withdraw } from './withdraw.js';

/** A header's definition that is new or edited replaces a cell's. An unchanged one stays overridden. */
export function withUserHeaders(scope: Scope, userHeaders: UserHeaders, externalMacros: Macros): Scope {
  const { state } = scope;
  const identity = (definition: Definition) => `${definition.keys.join()} ${codeDigest(definition)}`;
  const known = new Set(state.userHeaders.files.flatMap(({ definitions }) => definitions.map(identity)));
  const all = userHeaders.files.flatMap(({ definitions }) => definitions);
  const edited = all.filter((definition) => !known.has(identity(definition)));
  const isReplaced = (definition: Definition) => edited.some((newer) => overrides(newer, definition));
  const own = state.entries.filter(({ definition }) => !definition.context.header && !isReplaced(definition));

  const before = new Map(state.entries.map((entry) => [identity(entry.definition), entry]));
  const inHeaders = all
    .filter((definition) => !own.some((entry) => overrides(entry.definition, definition)))
    .map((definition, i): Entry => {
      const previous = before.get(identity(definition));
      // With no previous version, going back to an earlier text must not find that text's old statics.
      const version = previous?.version ?? `${nextVersion(definition, undefined)}${state.generation}`;
      const generation = previous?.generation ?? state.generation;
      return { definition, order: i - all.length, generation, values: definition.mentions, version };
    });

  const names = new Set([...externalMacros.keys(), ...state.externalMacros.keys()]);
  const differs = (name: string) => macroText(externalMacros.get(name)) !== macroText(state.externalMacros.get(name));
  const changed = new Set([...names].filter(differs));
  const updated = scope.with({ userHeaders, externalMacros, entries: [...inHeaders, ...own] });
  if (!changed.size) return updated;
  return updated.with({ entries: updated.state.entries.map((entry) => underExternalMacros(entry, changed, updated)) });
}

export const stepsOf = ({ items }: ParsedCell) =>
  items.filter((item) => !isDefinition(item)).map(({ span }) => span.start);

export function recordOf(cell: ParsedCell, run: Pick<CellRecord, 'id' | 'count' | 'conditionals'>): CellRecord {
  const { source, items, macros, headers } = cell;
  return { ...run, source, definitions: items.filter(isDefinition), macros, headers };
}

/** Swaps the definitions of an earlier cell whose `#if`s now go another way. What later cells replaced stays so. */
export function withOtherBranches(scope: Scope, record: CellRecord, cell: ParsedCell, conditionals: Conditionals) {
  const { state } = scope;
  const isOwn = ({ span }: { span: Definition['span'] }) => span.cell.file === record.source.file;
  const isAmong = (list: readonly Definition[], { span, keys }: Definition) =>
    list.some((other) => other.span.start === span.start && other.keys.join() === keys.join());
  const revised = recordOf(cell, { id: record.id, count: record.count, conditionals });
  const later = state.entries.filter(({ definition }) => !isOwn(definition) && !definition.context.header);
  const isLater = ({ span }: Definition) =>
    !state.records.slice(0, state.records.indexOf(record)).some(({ source }) => source.file === span.cell.file);

  const without = withdraw(scope, {
    entries: state.entries.filter(({ definition }) => isOwn(definition) && !isAmong(revised.definitions, definition)),
    macros: [...state.macros.values()].filter((macro) => isOwn(macro) && !cell.macros.get(macro.name)),
    headers: state.headers.filter((header) => isOwn(header) && !cell.headers.some(({ name }) => name === header.name)),
    records: state.records.filter((other) => other !== record),
    reason: `an #if of cell ${record.count} now goes another way`,
  });
  const items = revised.definitions.filter(
    (one) =>
      !isAmong(record.definitions, one) &&
      !later.some(({ definition }) => isLater(definition) && replaces(definition, one)),
  );
  const macros = [...cell.macros].filter(([name, macro]) => {
    const now = state.macros.get(name);
    return macro && (now ? isOwn(now) || now === conditionals.macros.get(name) : !record.macros.has(name));
  });
  const headers = cell.headers.filter(({ name }) => !state.headers.some((header) => header.name === name));
  const defined = define(without, {
    ...cell,
    items,
    headers,
    macros: new Map(macros),
    pushedMacros: state.pushedMacros,
  });
  return {
    scope: defined.scope.with({
      records: state.records.map((other) => (other === record ? revised : other)),
      withdrawn: { ...defined.scope.state.withdrawn, retired: defined.retired },
    }),
    warnings: staleSteps(record, stepsOf(cell)),
  };
}

function staleSteps({ source, conditionals }: CellRecord, now: readonly number[]): SourceWarning[] {
  const ran = conditionals?.steps ?? [];
  const start = [...now.filter((one) => !ran.includes(one)), ...ran.filter((one) => !now.includes(one))][0];
  if (start === undefined) return [];
  const at = { cell: source, start };
  const what = ran.includes(start) ? 'ran, though it is now left out' : 'has not run, though it is now taken';
  const sentence = `the #if branch at line ${lineOf(at)} ${what}.`;
  return [
    { at, sentence, advice: "The cell's definitions are up to date. Run it again for its variables and statements." },
  ];
}
