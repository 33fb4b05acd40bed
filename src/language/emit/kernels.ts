// Kernel reuse: a cell that only launches a kernel calls it through a pointer into the library that built it.
import { closure, devicePointerSources } from '../scope/reach.js';
import { codeDigest, isGlobal, type Entry, type Scope } from '../scope/scope.js';
import { digest, lineOf } from '../syntax/cell.js';
import type { Definition } from '../syntax/item.js';
import { localDeclarations, type Binding } from './node.js';
import type { Writer } from './writer.js';

/** A digest of all that decides a kernel's code. Undefined if an earlier build of it cannot be reused. */
export function kernelFingerprint(scope: Scope, entry: Entry, flags: readonly string[]): string | undefined {
  const { kind, function: parts, template, names, context } = entry.definition;
  if (kind !== 'function' || !parts?.isKernel || !parts.parameters || parts.defaults.length) return undefined;
  const isOverloaded = [...names.keys()].some((name) => scope.named(name).length > 1);
  if (template || context.guard || !isGlobal(entry) || isOverloaded) return undefined;
  if (devicePointerSources(scope).length > 0) return undefined;

  // A header on disk may be edited. A launch from an older library would first have to refresh its constants.
  const headers = scope.state.headers;
  const reached = [...closure(scope, [entry])].map(({ definition }) => definition);
  if (
    headers.some(({ name }) => !name.startsWith('<')) ||
    flags.some((flag) => /^(-I|--include|-include|-isystem)/.test(flag))
  )
    return undefined;
  if (reached.some((definition) => definition.kind === 'device-variable')) return undefined;

  // The cell and line count too, since faults are located through that build's line tables.
  const code = reached.flatMap((definition) => [
    codeDigest(definition),
    definition.span.cell.file,
    String(lineOf(definition.span)),
    ...definition.macros.keys(),
  ]);
  const settings = [...reached, ...headers].flatMap(({ macros }) =>
    [...macros.values()].map(({ span }) => span.cell.file),
  );
  return digest(...flags, ...code, ...settings);
}

export function writeKernelPointer(
  writer: Writer,
  definition: Definition,
  fingerprint: string,
  bindings: readonly Binding[],
): void {
  const name = [...definition.names.keys()].join();
  writer.at(definition.span).emit(`namespace icuda_k_${name} {`, localDeclarations(bindings), 'using Kernel = void');
  writer.code({ ...definition, span: definition.function?.parameters ?? definition.span });
  writer.emit(`; } static auto* const ${name} = ::icuda::cell::kernel<icuda_k_${name}::Kernel>("${fingerprint}");`);
}
