import { digest } from '../syntax/cell.js';
import type { Code, Definition, VariableDeclaration } from '../syntax/item.js';
import type { Macros } from '../syntax/macros.js';
import type { NameKind } from '../syntax/names.js';
import { aliasTarget, type OuterScope } from '../syntax/parse.js';
import type { Header } from '../syntax/preprocess.js';

/** A definition as the notebook holds it. */
export interface Entry {
  definition: Definition;
  /** Its position among all definitions. A redefinition keeps the position of what it replaces. */
  order: number;
  /** Which cell defined it, counting only committed cells. */
  generation: number;
  /**
   * The mentions that meant a variable or constant when it was defined. A later variable does not capture the others.
   */
  values: ReadonlySet<string>;
  /** Changes with every edit, so that an edited function gets new statics. */
  version: string;
}

/** For each type and constant that a layout depends on, a digest of the tokens that affect the layout. */
export type Layouts = ReadonlyMap<string, string>;

/** A variable that is alive in the worker. */
export interface Variable {
  name: string;
  /** Its type, as the demangler spells it. */
  type: string;
  /** The worker's number for it, which still finds its storage once the name is declared again. */
  serial: number;
  /** The bits of a const integer, so that later cells can use it as a constant. */
  constant?: string;
  layouts: Layouts;
  /** The standard headers that its type may need. */
  headers: readonly string[];
  /** The variables that it holds references to. */
  borrows: readonly string[];
  /** Kept if its type has no name, as for a lambda: a later unit gets the type by compiling the declaration again. */
  origin?: { declaration: VariableDeclaration; scope: Scope; uses: ReadonlyMap<string, Variable> };
}

export interface ScopeState {
  generation: number;
  nextOrder: number;
  entries: readonly Entry[];
  macros: Macros;
  headers: readonly Header[];
  variables: ReadonlyMap<string, Variable>;
  /** Why each of these names no longer has a variable, to complete "… was dropped when ". */
  dropped: ReadonlyMap<string, string>;
  /** Fingerprints of the kernels that the worker holds compiled. */
  kernels: ReadonlySet<string>;
}

const digests = new WeakMap<Code, string>();

/** A digest of the code's tokens, so equal for code that differs only in whitespace and comments. */
export function codeDigest(code: Code): string {
  let known = digests.get(code);
  if (!known) digests.set(code, (known = digest(code.context.pack, ...code.tokens.map(({ text }) => text))));
  return known;
}

export const isGlobal = ({ definition }: Entry) => !definition.context.namespaces.length && !definition.owners.length;

/** Everything that the notebook has defined and declared. It is immutable: a cell that succeeds makes a new one. */
export class Scope implements OuterScope {
  static readonly empty = new Scope({
    generation: 0,
    nextOrder: 0,
    entries: [],
    macros: new Map(),
    headers: [],
    variables: new Map(),
    dropped: new Map(),
    kernels: new Set(),
  });

  private index: Map<string, Entry[]> | undefined;

  private constructor(readonly state: ScopeState) {}

  with(changes: Partial<ScopeState>): Scope {
    return new Scope({ ...this.state, ...changes });
  }

  get macros(): Macros {
    return this.state.macros;
  }

  /** The definitions that declare this name, in any namespace or class. */
  named(name: string): readonly Entry[] {
    if (!this.index) {
      this.index = new Map();
      for (const entry of this.state.entries) {
        for (const key of entry.definition.names.keys()) this.index.set(key, [...(this.index.get(key) ?? []), entry]);
      }
    }
    return this.index.get(name) ?? [];
  }

  isClass(name: string): boolean {
    return this.named(name).some(
      ({ definition }) => definition.kind === 'type' && definition.names.get(name) === 'type',
    );
  }

  readonly kindOf = (name: string): NameKind | undefined => {
    if (this.state.variables.has(name)) return 'variable';
    const entries = this.named(name).filter(({ definition }) => definition.kind !== 'member');
    return (entries.findLast(isGlobal) ?? entries.at(-1))?.definition.names.get(name);
  };

  readonly aliasOf = (name: string): readonly string[] | undefined => {
    const entry = this.named(name).at(-1);
    return entry && aliasTarget(entry.definition);
  };
}
