// Sorts a scope's definitions into families: those that must be written, and renamed, together.
import type { Entry, Scope } from '../../language/scope/scope.js';
import type { Code, Definition } from '../../language/syntax/item.js';

/** A function's overloads, a class with its members and operators, an enum with its values, or a namespace. */
export interface Family {
  /** The global names that it declares. Empty for such things as a using-directive. */
  names: string[];
  entries: Entry[];
}

/** What is put into these is an addition to a library, and they keep their names. */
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

export class Families {
  readonly all: Family[] = [];
  private readonly byName = new Map<string, Family>();

  constructor(private readonly scope: Scope) {
    for (const entry of scope.state.entries) {
      const names = globalNames(entry.definition, scope);
      const related = [...new Set(names.flatMap((name) => this.byName.get(name) ?? []))];
      const family = {
        names: [...new Set([...related.flatMap((one) => one.names), ...names])],
        entries: [...related.flatMap((one) => one.entries), entry],
      };
      for (const one of related) this.all.splice(this.all.indexOf(one), 1);
      this.all.push(family);
      for (const name of family.names) this.byName.set(name, family);
    }
  }

  /** Those that this code names, also through a using-directive. */
  namedBy({ mentions, tokens }: Code): Family[] {
    const qualifiers = tokens.filter((_, i) => tokens[i + 1]?.text === '::' || tokens[i - 1]?.text === 'namespace');
    const homes = [...mentions].flatMap((name) =>
      this.scope.named(name).flatMap(({ definition }) => definition.context.namespaces[0]?.name ?? []),
    );
    const names = [...mentions, ...qualifiers.map(({ text }) => text), ...homes];
    return [...new Set(names.flatMap((name) => this.byName.get(name) ?? []))];
  }

  /** These families, and all that they need. */
  closure(roots: readonly Family[]): Family[] {
    const reached = new Set(roots);
    for (const { entries } of reached) {
      for (const next of entries.flatMap(({ definition }) => this.namedBy(definition))) reached.add(next);
    }
    return [...reached];
  }
}
