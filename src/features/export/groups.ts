// Groups a scope's definitions into those that must be written, and renamed, together.
import type { Entry, Scope } from '../../language/scope/scope.js';
import type { Code, Definition } from '../../language/syntax/item.js';

/** A function's overloads, a class with its members and operators, an enum with its values, or a namespace. */
export interface DefinitionGroup {
  /** The global names that it declares. Empty for such things as a using-directive. */
  names: string[];
  entries: Entry[];
}

/** Library namespaces. A definition inside one extends the library, so the namespace is never renamed. */
const libraries = /^(?:std|thrust|cuda|cub|icuda|)$/;

function globalNames(definition: Definition, scope: Scope): string[] {
  const { context, owners, names, kind, mentions, isImplicit } = definition;
  const outer = context.namespaces[0]?.name ?? owners[0];
  if (outer !== undefined && !libraries.test(outer)) return [outer];
  if (kind === 'using') return [];
  const own = [...names.keys()].filter((name) => /^(?!operator\b)\w+$/.test(name));
  if (own.length > 0 && (outer ?? '') === '') return own;
  const subjects = isImplicit || outer ? [...(definition.function?.headMentions ?? mentions)] : [];
  return subjects.filter((name) => scope.isClass(name)).slice(0, 1);
}

export class DefinitionGroups {
  readonly all: DefinitionGroup[] = [];
  private readonly byName = new Map<string, DefinitionGroup>();

  constructor(private readonly scope: Scope) {
    for (const entry of scope.state.entries) {
      const names = globalNames(entry.definition, scope);
      const related = [...new Set(names.flatMap((name) => this.byName.get(name) ?? []))];
      const group = {
        names: [...new Set([...related.flatMap((one) => one.names), ...names])],
        entries: [...related.flatMap((one) => one.entries), entry],
      };
      for (const one of related) this.all.splice(this.all.indexOf(one), 1);
      this.all.push(group);
      for (const name of group.names) this.byName.set(name, group);
    }
  }

  /** The groups that this code names, also through a using-directive. */
  namedBy({ mentions, tokens }: Code): DefinitionGroup[] {
    const qualifiers = tokens.filter((_, i) => tokens[i + 1]?.text === '::' || tokens[i - 1]?.text === 'namespace');
    const namespaces = [...mentions].flatMap((name) =>
      this.scope.named(name).flatMap(({ definition }) => definition.context.namespaces[0]?.name ?? []),
    );
    const names = [...mentions, ...qualifiers.map(({ text }) => text), ...namespaces];
    return [...new Set(names.flatMap((name) => this.byName.get(name) ?? []))];
  }

  /** These groups, and all that they need. */
  closure(roots: readonly DefinitionGroup[]): DefinitionGroup[] {
    const reached = new Set(roots);
    for (const { entries } of reached) {
      for (const next of entries.flatMap(({ definition }) => this.namedBy(definition))) reached.add(next);
    }
    return [...reached];
  }
}
