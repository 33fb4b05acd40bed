import { digest, spanText } from '../syntax/cell.js';
import { macroText } from '../syntax/macros.js';
import { tokenize, type Token } from '../syntax/tokens.js';
import type { Entry, Layouts, Scope } from './scope.js';

/** The names in a demangled type that may be the notebook's own. */
export function namesInType(type: string): string[] {
  const tokens = tokenize(type);
  return tokens.filter(({ kind }, i) => kind === 'name' && tokens[i - 2]?.text !== 'std').map(({ text }) => text);
}

function partInLayout({ definition }: Entry, name: string, scope: Scope): readonly string[] {
  const kind = definition.names.get(name);
  if (definition.type && kind === 'type') {
    // Only the first branch of an #if inside it was parsed, so any change in what the #if tests counts.
    const macroOf = (tested: string) => definition.macros.get(tested) ?? scope.externalMacros.get(tested);
    const tests = [...definition.tested].map((tested) => macroText(macroOf(tested)) ?? '-');
    const branches = tests.length ? tokenize(spanText(definition.span)).map(({ text }) => text) : [];
    return [definition.context.pack, definition.template, ...definition.type.layout, ...tests, ...branches];
  }
  const counts =
    definition.kind !== 'forward' && (kind === 'type' || kind === 'constant' || kind === 'constexpr-function');
  return counts ? definition.tokens.map(({ text }) => text) : [];
}

/** The layout digests of these names, and of every type and constant that could move one of their fields. */
export function layoutsOf(scope: Scope, names: Iterable<string>): Layouts {
  const layouts = new Map<string, string>();
  const pending = new Set(names);
  for (const name of pending) {
    const texts = scope.named(name).flatMap((entry) => partInLayout(entry, name, scope));
    if (texts.length) layouts.set(name, digest(...texts));
    for (const text of texts) pending.add(text);
  }
  return layouts;
}

/** A digest of a declaration together with the layouts that it depends on. */
export function layoutDigest(scope: Scope, tokens: readonly Token[]): string {
  const texts = tokens.map(({ text }) => text);
  return digest(...texts, ...layoutsOf(scope, texts).values());
}

/** Says what has happened, if any of these layouts has changed. */
export function changedType(scope: Scope, layouts: Layouts): string | undefined {
  const now = layoutsOf(scope, layouts.keys());
  const changed = [...layouts].filter(([name, was]) => now.get(name) !== was).map(([name]) => name);
  if (!changed.length) return undefined;
  const isClass = (name: string) => scope.isClass(name);
  const gone = changed.find((name) => !now.has(name));
  if (gone) return `${gone} is no longer defined`;
  const name = changed.find(isClass) ?? [...layouts.keys()].find(isClass) ?? changed[0] ?? '';
  const isEnum = scope.named(name).some(({ definition }) => definition.type?.layout[0] === 'enum');
  return `the ${isEnum ? 'values' : 'layout'} of ${name} changed`;
}
