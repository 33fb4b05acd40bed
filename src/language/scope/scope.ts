import { type CellSource, digest } from '../syntax/cell.js';
import type { Code, Definition, VariableDeclaration } from '../syntax/item.js';
import type { MacroChanges, Macros } from '../syntax/macros.js';
import type { NameKind } from '../syntax/names.js';
import { aliasTarget, type OuterScope } from '../syntax/parse.js';
import type { Header, MacroStacks } from '../syntax/preprocess.js';
import type { UserHeader } from '../syntax/user-header.js';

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
  /** The keyword that its declaration had before the type's name. */
  classKey?: string;
  /** The worker's number for it, which still finds its storage once the name is declared again. */
  serial: number;
  /** Which cell declared it, counted as for an Entry. */
  generation?: number;
  /** The functions and classes whose compiled code it may hold, each with a digest of that code. */
  holds?: ReadonlyMap<string, string>;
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

/** A header, and its position among the definitions. */
export interface PlacedHeader extends Header {
  order: number;
  /** The notebook's variables when it was included, which its functions may use. */
  variables: ReadonlySet<string>;
}

/** The user's own files that the notebook's headers lead to, as they were last read. */
export interface UserHeaders {
  /** Changes with anything that could change what they define. */
  digest: string;
  /** Each comes after those that it includes. */
  files: readonly UserHeader[];
  /** By the name in a cell's `#include`, the file that was found. */
  paths: ReadonlyMap<string, string>;
}

/** What one stretch of a cell's code defined. It is kept if the cell has an id, or conditionals. */
export interface CellRecord {
  /** The front end's id for the cell, and the execution count of this run. */
  id?: string;
  count: number;
  source: CellSource;
  definitions: readonly Definition[];
  macros: MacroChanges;
  headers: readonly Header[];
  conditionals?: Conditionals;
}

/** How a cell's top-level `#if`s went, and what it takes to ask again. */
export interface Conditionals {
  /** The notebook's headers and macros before the cell. */
  headers: readonly Header[];
  macros: Macros;
  /** Equal whenever the same branches are taken. */
  outcome: string;
  /** The offsets of the statements and variables that ran. */
  steps: readonly number[];
}

/** What has been taken out of the scope for the coming cell, which `define` then accounts for. */
interface Withdrawn {
  entries: readonly Entry[];
  /** What the macros are now, and what they were. */
  macros: MacroChanges;
  oldMacros: Macros;
  /** Variables that are still in the scope, and those that are gone from it but not yet destroyed. */
  variables: readonly string[];
  retired: readonly string[];
}

export const nothingWithdrawn: Withdrawn = {
  entries: [],
  macros: new Map(),
  oldMacros: new Map(),
  variables: [],
  retired: [],
};
export const noUserHeaders: UserHeaders = { digest: '', files: [], paths: new Map() };

export interface ScopeState {
  generation: number;
  nextOrder: number;
  entries: readonly Entry[];
  macros: Macros;
  externalMacros: Macros;
  pushedMacros: MacroStacks;
  headers: readonly PlacedHeader[];
  userHeaders: UserHeaders;
  /** In the order in which they ran. */
  records: readonly CellRecord[];
  withdrawn: Withdrawn;
  variables: ReadonlyMap<string, Variable>;
  /** Why each of these names is no longer defined, to complete "… was dropped, because ". */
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

export const isGlobal = ({ definition }: Pick<Entry, 'definition'>) =>
  !definition.context.namespaces.length && !definition.owners.length;

/** Everything that the notebook has defined and declared. It is immutable: a cell that succeeds makes a new one. */
export class Scope implements OuterScope {
  static readonly empty = new Scope({
    generation: 0,
    nextOrder: 0,
    entries: [],
    macros: new Map(),
    externalMacros: new Map(),
    pushedMacros: new Map(),
    headers: [],
    userHeaders: noUserHeaders,
    records: [],
    withdrawn: nothingWithdrawn,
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

  get externalMacros(): Macros {
    return this.state.externalMacros;
  }

  get pushedMacros(): MacroStacks {
    return this.state.pushedMacros;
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

  readonly isExtern = (name: string): boolean =>
    this.named(name).some(({ definition: one }) => one.kind === 'prototype' && !one.function && one.context.header);

  readonly aliasOf = (name: string): readonly string[] | undefined => {
    const entry = this.named(name).at(-1);
    return entry && aliasTarget(entry.definition);
  };
}
