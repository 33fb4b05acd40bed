// Writes one definition, whole or as a prototype and a body.
import { layoutDigest } from '../scope/layout.js';
import { codeDigest, type Entry, type Scope } from '../scope/scope.js';
import { digest, type Edit } from '../syntax/cell.js';
import { namespacePrefix, type Definition } from '../syntax/item.js';
import { decltypeEdits, localDeclarations, type Binding } from './node.js';
import type { Writer } from './writer.js';

/** Whether a function is written as a prototype and a separate body, so that callers can come before the body. */
export function isSplit({ kind, function: parts }: Definition): boolean {
  return kind === 'function' && parts?.headEnd !== undefined;
}

export function writePrototype(writer: Writer, { definition }: Entry, bindings: readonly Binding[]): void {
  const { span, function: parts } = definition;
  const inHead = bindings.filter(({ name }) => parts?.headMentions.has(name));
  writer.at(span).emit(directives(inHead));
  writer.within(definition.context, () => {
    const head = { ...definition, span: { ...span, end: parts?.headEnd ?? span.end } };
    writer.code(head, [...definition.sharingEdits, ...decltypeEdits(definition, bindings)]).emit(';');
  });
}

export function writeDefinition(writer: Writer, entry: Entry, scope: Scope, bindings: readonly Binding[]): void {
  const { definition } = entry;
  // Inside a body, a using-declaration settles a clash with a global such as `y1`. Elsewhere, and wherever it might
  // hide a member of the same name, a directive leaves the choice to C++.
  const members = memberNames(definition, scope);
  const isLocal = ({ name, node }: Binding) =>
    Boolean(node.isWritten) && !members.has(name) && !definition.context.namespaces.length;
  const injections = definition.bodies.flatMap(({ start, end, mentions }): Edit[] => {
    const text = localDeclarations(bindings.filter((binding) => isLocal(binding) && mentions.has(binding.name)));
    return text
      ? [
          { start, end: start, text: `${text} {` },
          { start: end, end, text: '}' },
        ]
      : [];
  });

  writer.at(definition.span).emit(directives(bindings.filter((binding) => !isLocal(binding))));
  writer.within(definition.context, () => {
    const defaults = isSplit(definition) ? (definition.function?.defaults ?? []) : [];
    writer.code(definition, [
      ...definition.sharingEdits,
      ...sharingTags(entry, scope),
      ...injections,
      ...defaults,
      ...decltypeEdits(definition, bindings),
    ]);
  });
}

function directives(bindings: readonly Binding[]): string {
  return bindings.map(({ namespace }) => `namespace ${namespace} {} using namespace ${namespace};`).join(' ');
}

function memberNames(definition: Definition, scope: Scope): ReadonlySet<string> {
  if (!definition.owners.length && !definition.type?.hasBases) return definition.outerNames;
  const others = scope.state.entries
    .map((entry) => entry.definition)
    .filter(({ type, context }) => type ?? context.namespaces.length);
  return new Set([definition, ...others].flatMap(({ outerNames }) => [...outerNames]));
}

/**
 * Tags each shared static with `icuda_shared_DIGEST`, so that the loader merges it across libraries. The digest changes
 * when the variable needs new storage.
 */
function sharingTags({ definition, version }: Entry, scope: Scope): Edit[] {
  const initializers = scope.state.entries
    .map((entry) => entry.definition)
    .filter(
      ({ kind, owners, function: parts }) => kind === 'member' && !parts && definition.names.has(owners[0] ?? ''),
    );
  return definition.shared.map(({ offset, tokens, inFunction }) => {
    const own = initializers.filter(({ names }) => tokens.some(({ text }) => names.has(text))).map(codeDigest);
    const tag = digest(layoutDigest(scope, tokens), ...(definition.type && !inFunction ? own : [version]));
    return { start: offset, end: offset, text: `__attribute__((abi_tag("icuda_shared_${tag}"))) ` };
  });
}

/** Copies a device variable's value from the previous library, since each library has its own instance. */
export function writeCarry(writer: Writer, { definition }: Entry, scope: Scope, isFresh: boolean, id: string): void {
  const calls = [...definition.names.keys()].map((name) => {
    const qualified = namespacePrefix(definition.context) + name;
    return `::icuda::cell::carry("${qualified}", "${layoutDigest(scope, definition.tokens)}", ::${qualified}, ${isFresh})`;
  });
  writer.at(definition.span).emit(runOnLoad(id, ...calls));
}

/** Runs calls when the library loads, as a dummy static initialiser. C++ runs those of one unit in order. */
export function runOnLoad(id: string, ...calls: string[]): string {
  return `[[maybe_unused]] static int ${id} = (${calls.join(', ')}, 0);`;
}
