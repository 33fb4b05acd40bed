// Takes definitions out of a scope: those of a cell that is run again, and those that %undef names.
import { type CellSource, spanText, type Span } from '../syntax/cell.js';
import { includesIn } from '../syntax/includes.js';
import { namespacePrefix } from '../syntax/item.js';
import { type Macro, withChanges } from '../syntax/macros.js';
import type { Header } from '../syntax/preprocess.js';
import type { CellRecord, Entry, Scope } from './scope.js';

interface Selection {
  entries: readonly Entry[];
  macros: readonly Macro[];
  headers: readonly Header[];
  /** The records that stay. A macro or header of theirs takes the place of one that goes. */
  records: readonly CellRecord[];
  /** Completes "… was dropped, because ". */
  reason: string;
}

export function withdraw(scope: Scope, { entries, macros, headers, records, reason }: Selection): Scope {
  const { state } = scope;
  const earlier = (name: string) => records.findLast((record) => record.macros.has(name))?.macros.get(name);
  const changes = new Map(macros.map(({ name }) => [name, earlier(name)]));
  const isIncluded = ({ name }: Header) => records.some((record) => record.headers.some((one) => one.name === name));
  const names = [...entries.flatMap(({ definition }) => [...definition.names.keys()]), ...changes.keys()];
  return scope.with({
    records,
    entries: state.entries.filter((entry) => !entries.includes(entry)),
    macros: withChanges(state.macros, changes),
    headers: state.headers.filter((header) => !headers.includes(header) || isIncluded(header)),
    dropped: new Map([...state.dropped, ...names.map((name) => [name, reason] as const)]),
    withdrawn: {
      ...state.withdrawn,
      entries: [...state.withdrawn.entries, ...entries],
      macros: new Map([...state.withdrawn.macros, ...changes]),
      oldMacros: new Map([...macros.map((macro) => [macro.name, macro] as const), ...state.withdrawn.oldMacros]),
    },
  });
}

/** Withdraws what earlier runs of a cell defined. Its variables stay. `part` is the stretch of it that comes next. */
export function withoutEarlierRuns(
  scope: Scope,
  cell: { id?: string; count: number; code: string },
  part: CellSource,
): Scope {
  const { records, entries, macros, headers } = scope.state;
  const runs = records.filter(({ id, count }) => id !== undefined && id === cell.id && count !== cell.count);
  if (!runs.length) return scope;
  // Code below a magic comes in a later part, and replaces itself then.
  const comesLater = (span: Span) => cell.code.includes(spanText(span)) && !part.text.includes(spanText(span));
  const goes = (span: Span) => runs.some(({ source }) => source.file === span.cell.file) && !comesLater(span);
  const included = includesIn(cell.code).map(({ header }) => header);
  return withdraw(scope, {
    entries: entries.filter(({ definition }) => goes(definition.span)),
    macros: [...macros.values()].filter(({ span }) => goes(span)),
    // A system header stays, since the type of a live variable may come from it.
    headers: headers.filter(({ name, span }) => !name.startsWith('<') && !included.includes(name) && goes(span)),
    records: records.filter((record) => !runs.includes(record)),
    reason: `its cell was edited, and no longer defined it when it ran as cell ${cell.count}`,
  });
}

const isHeaderNamed = ({ name }: Header, wanted: string) => [wanted, `"${wanted}"`, `<${wanted}>`].includes(name);

function isNamed({ definition: { names, owners, context } }: Pick<Entry, 'definition'>, wanted: string): boolean {
  const prefix = namespacePrefix(context) + owners.map((owner) => `${owner}::`).join('');
  const paths = [...names.keys()].map((name) => prefix + name);
  return !context.header && paths.some((path) => path === wanted || path.startsWith(`${wanted}::`));
}

/** Whether a cell has made a variable, definition, macro, namespace or `#include` of this name. */
export function canForget({ state }: Scope, name: string): boolean {
  return (
    state.variables.has(name) ||
    state.macros.has(name) ||
    state.entries.some((entry) => isNamed(entry, name)) ||
    state.headers.some((header) => isHeaderNamed(header, name))
  );
}

/** Withdraws everything of these names, overloads and members included. */
export function forget(scope: Scope, names: readonly string[]): Scope {
  const isWanted = (entry: Pick<Entry, 'definition'>) => names.some((name) => isNamed(entry, name));
  const isWantedHeader = (header: Header) => names.some((name) => isHeaderNamed(header, name));
  const { state } = withdraw(scope, {
    entries: scope.state.entries.filter(isWanted),
    macros: names.flatMap((name) => scope.macros.get(name) ?? []),
    headers: scope.state.headers.filter(isWantedHeader),
    records: scope.state.records.map((record) => ({
      ...record,
      definitions: record.definitions.filter((definition) => !isWanted({ definition })),
      macros: new Map([...record.macros].filter(([name]) => !names.includes(name))),
      headers: record.headers.filter((header) => !isWantedHeader(header)),
    })),
    reason: '%undef removed it',
  });
  const variables = names.filter((name) => state.variables.has(name));
  const dropped = new Map([...state.dropped, ...variables.map((name) => [name, '%undef removed it'] as const)]);
  return scope.with({ ...state, dropped, withdrawn: { ...state.withdrawn, variables } });
}
