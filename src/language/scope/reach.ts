// Which definitions a piece of code needs. Only those go into its unit, so a broken or heavy one costs nothing.
import type { Code, Definition } from '../syntax/item.js';
import { isGlobal, type Entry, type Scope } from './scope.js';

/** The definitions that `code` names. If `values` is given, only those names may mean a global constant. */
export function entriesNamedBy(scope: Scope, code: Code, values?: ReadonlySet<string>): Entry[] {
  const isClassMember = ({ definition }: Entry) => definition.owners.some((owner) => scope.isClass(owner));
  const bare = [...code.mentions].flatMap((name) =>
    scope
      .named(name)
      .filter((entry) => entry.definition.kind !== 'constant' || !isGlobal(entry) || (values?.has(name) ?? true)),
  );
  const qualified = [...code.qualified].flatMap((name) => scope.named(name).filter((entry) => !isGlobal(entry)));
  return [...bare, ...qualified].filter((entry) => !isClassMember(entry));
}

/** The templates that a specialisation may be one of. */
export function templatesOf(scope: Scope, { names }: Definition): Entry[] {
  const named = [...names.keys()].flatMap((name) => scope.named(name));
  return named.filter(({ definition: one }) => one.template && !one.isSpecialization && one.kind !== 'member');
}

/** Definitions that the reached ones need without naming them: members, operators, specialisations. */
export function implicitlyNeeded(scope: Scope, isReached: (entry: Entry) => boolean): Entry[] {
  const hasClass = (name: string) => scope.named(name).some((entry) => entry.definition.type && isReached(entry));
  return scope.state.entries.filter((entry) => {
    const { kind, owners, isImplicit, mentions, function: parts } = entry.definition;
    if (isReached(entry) || entry.definition.context.header) return false;
    if (owners.some((owner) => scope.isClass(owner))) return owners.some(hasClass);
    if (!isImplicit) return false;
    return (
      kind === 'using' || [...(parts?.headMentions ?? mentions)].every((name) => !scope.isClass(name) || hasClass(name))
    );
  });
}

/**
 * The kernels and device variables that can make a pointer to a device function, or an object with virtual ones. A
 * module can call only its own functions, so it needs these in order to have all that such a pointer may stand for.
 */
export function devicePointerSources(scope: Scope): Entry[] {
  const known = pointerSources.get(scope);
  if (known) return known;
  const isDeviceFunction = ({ definition }: Entry) =>
    definition.function?.runsOnDevice && !definition.function.isKernel;
  const makesPointer = ({ definition: { addressed, type } }: Entry) =>
    type?.hasDeviceVirtuals || [...addressed].some((name) => scope.named(name).some(isDeviceFunction));
  const makers = scope.state.entries.filter(makesPointer);
  const sources = (makers.length ? scope.state.entries : [])
    .filter(({ definition }) => definition.function?.isKernel || definition.kind === 'device-variable')
    .filter((entry) => [...closure(scope, [entry])].some((reached) => makers.includes(reached)));
  pointerSources.set(scope, sources);
  return sources;
}

const pointerSources = new WeakMap<Scope, Entry[]>();

/** The definitions that decide what these compile to: their closure, less each `using` that bears on none of it. */
export function dependencies(scope: Scope, roots: readonly Entry[]): Entry[] {
  const bears = ({ definition: { kind, tokens } }: Entry, reached: ReadonlySet<Entry>) => {
    const name = tokens.findLast(({ text }) => text !== ';')?.text ?? '';
    const isAffected = ({ definition: { mentions, context } }: Entry) =>
      mentions.has(name) || context.namespaces.some((namespace) => namespace.name === name);
    return kind !== 'using' || [...reached].some(isAffected);
  };
  return [...closure(scope, roots, bears)];
}

/** Everything that these definitions need, themselves included. `admits` chooses among those that they do not name. */
export function closure(
  scope: Scope,
  roots: readonly Entry[],
  admits: (entry: Entry, reached: ReadonlySet<Entry>) => boolean = () => true,
): Set<Entry> {
  const reached = new Set<Entry>();
  const unnamed = () => implicitlyNeeded(scope, (entry) => reached.has(entry)).filter((one) => admits(one, reached));
  for (let pending = roots; pending.length; pending = unnamed()) {
    const queue = new Set(pending);
    for (const entry of queue) {
      if (reached.has(entry)) continue;
      reached.add(entry);
      for (const next of entriesNamedBy(scope, entry.definition, entry.values)) queue.add(next);
    }
  }
  return reached;
}
