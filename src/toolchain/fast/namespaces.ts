import type { Block } from './declarations.js';
import type { Path } from './shape.js';

/** A namespace, known by its index; 0 is the global one. Inline and unnamed ones are merged into their parents. */
export interface Namespace {
  parent: number;
  /** Namespaces and their aliases, each with the place from which its name is known. */
  children: [name: string, space: number, since: number][];
  /** The targets of its using-directives. */
  nominated: number[];
}

export class Namespaces {
  private readonly visibleFrom = new Map<number, number[]>();

  constructor(readonly all: Namespace[] = [{ parent: -1, children: [], nominated: [] }]) {}

  /** The namespace that a block's members belong to, which is added if it is new. */
  enter(block: Block | undefined): number {
    if (!block) return 0;
    let current = this.enter(block.parent);
    for (const name of block.names) {
      const known = this.all[current]?.children.find(([child]) => child === name)?.[1];
      const child =
        known ?? (block.isTransparent ? current : this.all.push({ parent: current, children: [], nominated: [] }) - 1);
      if (known === undefined) this.all[current]?.children.push([name, child, block.from]);
      current = child;
    }
    return current;
  }

  /** Records `using namespace target;` or `namespace alias = target;`. */
  direct(scope: number, target: Path, alias: string | undefined): void {
    const { spaces } = this.follow(target, this.enclosing(scope));
    if (alias)
      this.all[scope]?.children.push(...spaces.map((space): [string, number, number] => [alias, space, target.from]));
    else this.all[scope]?.nominated.push(...spaces);
    this.visibleFrom.clear();
  }

  /** A namespace and those around it, innermost first. */
  enclosing(scope: number): number[] {
    return scope < 0 ? [] : [scope, ...this.enclosing(this.all[scope]?.parent ?? -1)];
  }

  /** A namespace and all that its using-directives lead to. */
  visible(scope: number): number[] {
    let found = this.visibleFrom.get(scope);
    if (!found) {
      const reached = new Set([scope]);
      for (const space of reached) for (const target of this.all[space]?.nominated ?? []) reached.add(target);
      this.visibleFrom.set(scope, (found = [...reached]));
    }
    return found;
  }

  children(scopes: readonly number[], name: string, place = Infinity): number[] {
    const found: number[] = [];
    for (const scope of scopes) {
      for (const space of this.visible(scope)) {
        for (const [child, number, since] of this.all[space]?.children ?? []) {
          if (child === name && since <= place) found.push(number);
        }
      }
    }
    return found;
  }

  /** Follows a path while its parts are namespaces. `rest` is what remains, to be looked up in `spaces`. */
  follow(
    path: Pick<Path, 'parts' | 'isGlobal' | 'from'>,
    scopes: readonly number[],
  ): { spaces: readonly number[]; rest: string[] } {
    let spaces = path.isGlobal ? [0] : scopes;
    for (const [index, part] of path.parts.entries()) {
      // The innermost scope that has such a namespace hides the others: within `cuda`, `std` is `cuda::std`.
      // One that is opened only further down hides nothing yet.
      const found = spaces.map((space) => this.children([space], part, path.from)).find((children) => children.length);
      if (!found) return { spaces, rest: path.parts.slice(index) };
      spaces = [...new Set(found)];
    }
    return { spaces, rest: [] };
  }
}
