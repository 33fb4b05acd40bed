// Writes one definition, whole or as a prototype and a body.
import type { Scope } from '../scope/scope.js';
import type { Edit } from '../syntax/cell.js';
import type { Definition } from '../syntax/item.js';
import { referenceEdits, localDeclarations, usingDirectives, type Binding } from './node.js';
import type { Writer } from './writer.js';

/** Whether a function is written as a prototype and a separate body, so that callers can come before the body. */
export function isSplit({ kind, function: parts }: Definition): boolean {
  return kind === 'function' && parts?.headEnd !== undefined;
}

export function writePrototype(
  writer: Writer,
  definition: Definition,
  bindings: readonly Binding[],
  edits: readonly Edit[],
): void {
  const { span, function: parts } = definition;
  const inHead = bindings.filter(({ name }) => parts?.headMentions.has(name));
  writer.at(span).emit(usingDirectives(inHead));
  writer.within(definition.context, () => {
    const head = { ...definition, span: { ...span, end: parts?.headEnd ?? span.end } };
    writer.code(head, [...edits, ...referenceEdits(definition, bindings)]).emit(';');
  });
}

export function writeDefinition(
  writer: Writer,
  definition: Definition,
  scope: Scope,
  bindings: readonly Binding[],
  edits: readonly Edit[],
): void {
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

  writer.at(definition.span).emit(usingDirectives(bindings.filter((binding) => !isLocal(binding))));
  writer.within(definition.context, () => {
    const defaults = isSplit(definition) ? (definition.function?.defaults ?? []) : [];
    writer.code(definition, [...edits, ...injections, ...defaults, ...referenceEdits(definition, bindings)]);
  });
}

function memberNames(definition: Definition, scope: Scope): ReadonlySet<string> {
  if (!definition.owners.length && !definition.type?.hasBases) return definition.outerNames;
  const others = scope.state.entries
    .map((entry) => entry.definition)
    .filter(({ type, context }) => type ?? context.namespaces.length);
  return new Set([definition, ...others].flatMap(({ outerNames }) => [...outerNames]));
}

/** Runs calls when the library loads, as a dummy static initialiser. C++ runs those of one unit in order. */
export function runOnLoad(id: string, ...calls: string[]): string {
  return `[[maybe_unused]] static int ${id} = (${calls.join(', ')}, 0);`;
}
