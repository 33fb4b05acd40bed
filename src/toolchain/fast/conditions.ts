// Finds the classes that an overload or a specialisation needs: it cannot be chosen unless they are in the slice.
// Without this rule `operator<<` alone would bring in most of the standard library.
import { triggers } from './mentions.js';
import type { Namespaces } from './namespaces.js';
import { type Path, readPath, type Shape, splitList } from './shape.js';
import type { Span, Tokens } from './tokens.js';

export interface Declared {
  shape: Shape;
  scope: number;
}

export class Conditions {
  constructor(
    private readonly tokens: Tokens,
    private readonly namespaces: Namespaces,
    /** The declarations, by their `named` triggers. */
    private readonly declarations: ReadonlyMap<string, readonly Declared[]>,
  ) {}

  /** The classes that a specialisation's arguments are made of, all of which must exist. */
  ofSpecialisation(declared: Declared): string[] {
    const list = declared.shape.name?.arguments;
    return list ? this.classesIn(list, declared) : [];
  }

  /** When a function can be chosen: alternatives, each a list of triggers that must all hold. */
  ofFunction(declared: Declared): string[][] {
    const { parameters, templateParameters, name } = declared.shape;
    const types = (parameters ? splitList(this.tokens, parameters) : []).flatMap(
      (item) => this.headOf(item, declared) ?? [],
    );
    // No conversion applies to an argument from which a template's parameter is deduced.
    const deduced = types.filter(({ path }) => this.deducesFrom(path, templateParameters));
    if (deduced.length) return [deduced.map(({ trigger }) => trigger)];
    return name?.parts[0] === 'operator' && types.length ? types.map(({ trigger }) => [trigger]) : [[]];
  }

  private deducesFrom(path: Path, templateParameters: Set<string> | undefined): boolean {
    const isParameter = ({ from, to }: Span) =>
      templateParameters?.has(this.tokens.at(from)) && (to === from + 1 || this.tokens.at(from + 1) === '...');
    return path.arguments !== undefined && splitList(this.tokens, path.arguments).some(isParameter);
  }

  private classesIn(list: Span, declared: Declared): string[] {
    return splitList(this.tokens, list).flatMap((item) => {
      const head = this.headOf(item, declared);
      if (!head) return [];
      const inner = head.path.arguments && head.isDirect ? this.classesIn(head.path.arguments, declared) : [];
      return [head.trigger, ...inner];
    });
  }

  /** The class that a parameter or argument is, points to or refers to. */
  private headOf({ from, to }: Span, declared: Declared) {
    const { tokens } = this;
    while (/^(const|volatile|struct|class)$/.test(tokens.at(from))) from++;
    const path = readPath(tokens, from, to);
    // Anything more makes it an expression, a function type, a pack or a parameter that may be left out.
    if (!path || !tokens.words.slice(path.to, to).every((word) => /^([*&]|&&|\w+)$/.test(word))) return undefined;
    const name = this.classBehind(path, declared, 0);
    return name ? { path, trigger: triggers.exists(name), isDirect: name === path.parts.at(-1) } : undefined;
  }

  /** The class that a name stands for, through aliases, if that is beyond doubt. */
  private classBehind(path: Path, { shape, scope }: Declared, depth: number): string | undefined {
    if (path.isDependent || depth > 4 || shape.templateParameters?.has(path.parts[0] ?? '')) return undefined;
    const { spaces, rest } = this.namespaces.follow(path, this.namespaces.enclosing(scope));
    const [name = ''] = rest;
    if (rest.length !== 1) return undefined;
    const membersOf = (space: number) =>
      this.namespaces.visible(space).flatMap((visible) => this.declarations.get(triggers.named(visible, name)) ?? []);
    // A function of a class's name is its deduction guide.
    const meanings = (spaces.map(membersOf).find((found) => found.length) ?? []).filter(
      (found) => found.shape.kind !== 'function',
    );
    const classes = new Set(
      meanings.map((found) => {
        if (found.shape.kind === 'class' && found.shape.name?.parts.includes(name)) return name;
        return found.shape.target && this.classBehind(found.shape.target, found, depth + 1);
      }),
    );
    return classes.size === 1 ? [...classes][0] : undefined;
  }
}
