// Finds overloads that are probably a function's older text: another cell has a newer one that takes the same calls.
import { type Definition, namespacePrefix } from '../syntax/item.js';
import type { Entry, Scope } from './scope.js';

const arithmetic = /^(?:(?:bool|char|short|int|long|float|double|signed|unsigned|__half) ?)+$/;

/** A newer overload that fits every call that this one takes, as far as the parameters' types show. */
export function newerOverload(scope: Scope, older: Entry): Entry | undefined {
  const { definition } = older;
  if (!isPlainFunction(definition)) return undefined;
  return [...definition.names.keys()]
    .flatMap((name) => scope.named(name))
    .findLast(
      ({ definition: newer, generation }) =>
        generation > older.generation &&
        newer.span.cell.file !== definition.span.cell.file &&
        isPlainFunction(newer) &&
        namespacePrefix(newer.context) === namespacePrefix(definition.context) &&
        takesCallsOf(newer, definition),
    );
}

const isPlainFunction = ({ kind, owners, isSpecialization }: Definition) =>
  kind === 'function' && !owners.length && !isSpecialization;

function takesCallsOf(newer: Definition, older: Definition): boolean {
  const [mine, theirs] = [newer.function, older.function];
  if (!mine || !theirs || mine.isKernel !== theirs.isKernel || (theirs.runsOnHost && !mine.runsOnHost)) return false;
  const required = mine.parameterTypes.length - mine.defaults.length;
  const templateParameters = newer.template ? newer.template.split(' , ') : [];
  const isDeduced = (text: string, i: number) => text.includes('=') || mine.parameterTypes.join().includes(`$${i}`);
  return (
    required <= theirs.parameterTypes.length &&
    (newer.template === older.template || templateParameters.every(isDeduced)) &&
    theirs.parameterTypes.every((type, i) => converts(type, mine.parameterTypes[i]))
  );
}

function converts(from: string, to: string | undefined): boolean {
  if (to === undefined) return false;
  const value = (type: string) => (type.endsWith('&') ? type.replace(/^const | &+$/g, '') : type);
  const [source, target] = [value(from), value(to)];
  if (/^(?!const ).* &$/.test(to)) return from === to || (/^\$\d+ &$/.test(to) && from.endsWith('&'));
  if (source === target || /^\$\d+$/.test(target) || (arithmetic.test(source) && arithmetic.test(target))) return true;
  if (source === 'const char *' && /^string(?:_view)?$/.test(target)) return true;
  // A pointer may gain a const, and a template parameter may stand for a type.
  const pattern = target
    .replace(/^const /, '')
    .replace(/[*()[\]+.]/g, '\\$&')
    .replace(/\$\d+|^void(?= \\\*$)/g, '.+');
  const keepsConst = !source.startsWith('const ') || /^(?:const |\$)/.test(target);
  return keepsConst && new RegExp(`^${pattern}$`).test(source.replace(/^const /, ''));
}
