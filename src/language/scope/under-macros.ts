import { type MacroChanges, type Macros, macroText, withNested } from '../syntax/macros.js';
import { reparse } from '../syntax/parse.js';
import { nextVersion } from './replacing.js';
import { codeDigest, type Entry, type Scope } from './scope.js';

/**
 * Reparses a definition under changed macros. A new value affects only code that tested the macro, or that used the
 * value in `replaced`. Code keeps a macro after an #undef, but not once its #define has been withdrawn.
 */
export function underMacros(entry: Entry, changes: MacroChanges, replaced: Macros, all: Macros, outer: Scope): Entry {
  const { macros, tested, context } = entry.definition;
  const usedOldValue = (name: string) => {
    const used = macros.get(name);
    return used && (used.isExternal || macroText(used) === macroText(replaced.get(name)));
  };
  const reaching = [...changes].filter(
    ([name, macro]) => tested.has(name) || ((macro ?? outer.state.withdrawn.macros.has(name)) && usedOldValue(name)),
  );
  if (!reaching.length || context.header) return entry;

  const updated = new Map([...macros].filter(([name]) => !reaching.some(([changed]) => changed === name)));
  const newValues = withNested(
    reaching.flatMap(([, macro]) => macro ?? []),
    (name) => all.get(name),
  );
  const isTested = reaching.some(([name]) => tested.has(name));
  return reparsed(entry, new Map([...updated, ...newValues]), outer, isTested);
}

/** The same for the macros of flags and headers, which reach all code that names them. `outer` has the new values. */
export function underExternalMacros(entry: Entry, changed: ReadonlySet<string>, outer: Scope): Entry {
  const { macros, tokens, context } = entry.definition;
  const isReached = [...macros.keys(), ...tokens.map(({ text }) => text)].some((name) => changed.has(name));
  if (!isReached || context.header) return entry;
  return reparsed(entry, new Map([...macros].filter(([, macro]) => !macro.isExternal)), outer, false);
}

function reparsed(entry: Entry, macros: Macros, outer: Scope, isTested: boolean): Entry {
  const definition = reparse(entry.definition, macros, outer);
  const gained = [...definition.mentions].filter((name) => !entry.definition.mentions.has(name));
  const isSame = codeDigest(definition) === codeDigest(entry.definition);
  if (isSame && !isTested) return entry;
  const version = isSame ? entry.version : nextVersion(definition, entry);
  return { ...entry, definition, values: new Set([...entry.values, ...gained]), version };
}
