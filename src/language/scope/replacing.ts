// Which definition takes the place of which.
import { digest } from '../syntax/cell.js';
import { type Definition, namespacePrefix } from '../syntax/item.js';
import { codeDigest, type Entry } from './scope.js';

export const sharesKey = (a: Definition, b: Definition) => a.keys.some((key) => b.keys.includes(key));

/** Within one cell, overloads that differ only in their template headers or guards all stay. */
export function repeats(later: Definition, earlier: Definition): boolean {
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

export function replaces(newer: Definition, older: Definition): boolean {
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

/** Whether a cell's definition takes the place of one in a header. Declarations can stand twice, and so stay. */
export function overrides(newer: Definition, inHeader: Definition): boolean {
  const isDefining = ({ kind, names }: Definition) => names.size > 0 && kind !== 'prototype' && kind !== 'forward';
  return isDefining(newer) && isDefining(inHeader) && sharesKey(newer, inHeader);
}

/** A cell that declares a variable again starts it afresh, even with the same text. */
export function nextVersion(definition: Definition, previous: Entry | undefined): string {
  const isUnchanged = previous && codeDigest(previous.definition) === codeDigest(definition);
  const isVariable = definition.kind.endsWith('-variable') && !definition.context.header;
  return isUnchanged && !isVariable ? previous.version : digest(codeDigest(definition), previous?.version ?? '');
}
