// Lists the device variables that a unit may hold, so that the worker can give each one instance in the notebook.
import { layoutDigest } from '../scope/layout.js';
import type { Entry, Scope } from '../scope/scope.js';
import { digest } from '../syntax/cell.js';
import type { Definition } from '../syntax/item.js';

export interface DeviceStorage {
  /** Its name, after those of the namespaces, class and function around it. */
  path: readonly string[];
  isStatic: boolean;
  /** Changes when it has to start again from its initial value. */
  version: string;
}

/** A macro that makes several definitions yields one item, whose kind is `other`. */
function hasDeviceVariables({ kind, tokens }: Definition): boolean {
  const has = (pattern: RegExp) => tokens.some(({ text, fromMacro }) => fromMacro && pattern.test(text));
  return kind === 'device-variable' || (kind === 'other' && has(/^__(device|constant|managed)__$/));
}

export function deviceStorageOf(scope: Scope, entries: readonly Entry[]): DeviceStorage[] {
  return entries.flatMap(({ definition, version }) => {
    const { names, context, owners, deviceStatics, tokens } = definition;
    const outer = [...context.namespaces.map(({ name }) => name), ...owners];
    const paths = [...names].flatMap(([name, kind]) =>
      kind === 'variable'
        ? hasDeviceVariables(definition)
          ? [{ path: [...outer, name], isStatic: false }]
          : []
        : deviceStatics.map((own) => ({
            path: [...outer, name, own].filter((part) => /^\w+$/.test(part)),
            isStatic: true,
          })),
    );
    return paths.map((one) => ({ ...one, version: digest(version, one.isStatic ? '' : layoutDigest(scope, tokens)) }));
  });
}

/** The version of the variable with this mangled name. Undefined if it is a library's. */
export function versionOfSymbol(symbol: string, storage: readonly DeviceStorage[]): string | undefined {
  const isMatch = ({ path, isStatic }: DeviceStorage) =>
    isStatic === /^_ZZ/.test(symbol) &&
    (symbol === path.join() || path.every((part) => symbol.includes(part.length + part)));
  const matches = storage.filter(isMatch);
  const longest = Math.max(...matches.map(({ path }) => path.length));
  const versions = matches.filter(({ path }) => path.length === longest).map(({ version }) => version);
  return versions.length ? digest(...versions.sort()) : undefined;
}
