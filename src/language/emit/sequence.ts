// A cell's variables and statements, which run once, top to bottom.
import { withHeldCode } from '../scope/held-code.js';
import { layoutsOf, namesInType } from '../scope/layout.js';
import type { Scope, Variable } from '../scope/scope.js';
import { SourceError } from '../syntax/cell.js';
import type { Statement, VariableDeclaration } from '../syntax/item.js';
import { classKeys } from '../syntax/keywords.js';
import { textAt } from '../syntax/tokens.js';
import { runOnLoad } from './definitions.js';
import type { Graph, LookupScope } from './graph.js';
import type { Binding, Node } from './node.js';
import { arrayInBlock, writeNewArray, writeNewVariable, writeStatements } from './variables.js';

/** What the worker reports of a variable once it is constructed. */
type VariableReport = Pick<Variable, 'name' | 'type' | 'serial' | 'constant'>;

/** Matches the types that no later unit can spell: lambdas, local classes and the like. */
const unnameable = /\{lambda|\{unnamed|\(anonymous|\)(?: const)?::|__nv_h?dl_|\bicuda_(v|c|run)\d|\._anon|\$_\d/;

/** Strips a demangled type of ABI tags, which are not C++, and of inline namespaces that depend on the architecture. */
const portable = (type: string) => type.replace(/\[abi:\w+\]|\b(?:THRUST|CUB)_\d\w*::/g, '');

/** The `struct` of `struct stat info;`, without which a function or variable of that name would hide the type. */
function classKeyOf(type: string, { tokens }: VariableDeclaration): string | undefined {
  const name = /^\w+(?![\w:<])/.exec(type)?.[0];
  return tokens.find(({ text }, i) => classKeys.has(text) && textAt(tokens, i + 1) === name)?.text;
}

/** Statements and variables rank after every definition. */
const firstRank = 1e9;

export class Sequence {
  /** References that this cell's declarations leave dangling, with the reason. */
  readonly dropped = new Map<string, string>();
  readonly items: (Statement | VariableDeclaration)[] = [];
  private readonly declarations: { declaration: VariableDeclaration; node: Node }[] = [];
  private readonly declared = new Map<string, Binding>();
  private readonly borrows = new Map<string, readonly string[]>();
  private readonly steps: Node[] = [];
  private run: { node: Node; statements: { statement: Statement; uses: Binding[] }[] } | undefined;

  constructor(
    private readonly graph: Graph,
    private readonly view: LookupScope,
  ) {
    for (const { name, borrows } of view.scope.state.variables.values()) this.borrows.set(name, borrows);
  }

  get isEmpty(): boolean {
    return this.steps.length === 0;
  }

  /** The variable that the name means at this point of the cell. */
  binding(name: string): Binding | undefined {
    if (this.dropped.has(name)) return undefined;
    const old = this.view.scope.state.variables.get(name);
    return this.declared.get(name) ?? (old && this.graph.bind(old));
  }

  addStatement(statement: Statement): void {
    this.items.push(statement);
    if (!this.run) {
      const id = this.graph.newName('run');
      const statements: { statement: Statement; uses: Binding[] }[] = [];
      const call = this.addStep((writer) =>
        writer.at(statement.span).emit(`static void ${id}();`, runOnLoad(`${id}_done`, `${id}()`)),
      );
      const rank = 2 * firstRank + this.steps.length;
      this.run = {
        statements,
        node: this.graph.add(rank, (writer) => writeStatements(writer, id, statements, this.graph.options), [call]),
      };
    }
    this.run.statements.push({ statement, uses: this.graph.link(this.run.node, statement, this.view) });
  }

  addVariable(declaration: VariableDeclaration): void {
    const stale = declaration.readsItself.find((name) => this.borrows.has(name));
    if (stale) {
      throw new SourceError(
        `${stale} cannot be made from its old value, which is destroyed first: assign to it, or use a new name`,
        declaration.span,
      );
    }
    this.run = undefined;
    const namespace = this.graph.newName('v');
    let uses: Binding[] = [];
    const array = this.hasVariableLength(declaration) ? declaration.array : undefined;
    const node = this.addStep((writer) =>
      array
        ? writeNewArray(writer, declaration, array, namespace, uses)
        : writeNewVariable(writer, declaration, namespace, uses),
    );
    this.items.push(declaration);
    for (const name of declaration.names) this.dropBorrowers(name);
    uses = this.graph.link(node, declaration, this.view, undefined, declaration.names);

    this.declarations.push({ declaration, node });
    for (const name of declaration.names) {
      this.dropped.delete(name);
      this.declared.set(name, {
        name,
        namespace,
        node,
        isConstant: false,
        inBlock: array && arrayInBlock(name, array, namespace),
      });
      this.borrows.set(name, this.borrowedBy(declaration, name));
    }
  }

  /** Call once the graph is complete. */
  finish(): void {
    this.steps[0]?.prefers.push(...this.graph.setUp);
  }

  /** The scope after the cell has run. `made` lists its variables in the order of their declarations. */
  commit(made: readonly VariableReport[]): Scope {
    const { scope } = this.view;
    const variables = new Map(scope.state.variables);
    const reports = [...made];
    for (const { declaration, node } of this.declarations) {
      const uses = new Map([...variables].filter(([name]) => declaration.mentions.has(name)));
      for (const report of reports.splice(0, declaration.names.length)) {
        const origin = unnameable.test(report.type) ? { declaration, scope, uses } : undefined;
        // What a lambda captures is not in its type's name.
        const captures = [...declaration.mentions, ...[...uses.values()].flatMap(({ layouts }) => [...layouts.keys()])];
        const classes = [...namesInType(report.type), ...(origin ? captures : [])].filter((name) =>
          scope.isClass(name),
        );
        const headers = [
          ...node.headers,
          ...[...uses.values()].flatMap((seen) => seen.headers),
          ...this.graph.definitionHeaders,
        ];
        variables.set(report.name, {
          ...report,
          type: portable(report.type),
          classKey: classKeyOf(report.type, declaration),
          generation: scope.state.generation,
          origin,
          layouts: layoutsOf(scope, classes),
          headers: /\b(std|__gnu_cxx)::/.test(report.type) ? [...new Set(headers)] : [],
          borrows: this.borrows.get(report.name) ?? [],
        });
      }
    }

    const dropped = new Map([...scope.state.dropped, ...this.dropped]);
    for (const name of this.dropped.keys()) variables.delete(name);
    for (const name of variables.keys()) dropped.delete(name);
    return withHeldCode(scope.with({ variables, dropped }), this.items);
  }

  private hasVariableLength({ array, evaluated }: VariableDeclaration): boolean {
    const { scope } = this.view;
    const isRuntime = (name: string) => {
      const own = this.declarations.findLast(({ declaration }) => declaration.names.includes(name))?.declaration;
      if (own) return !own.isConst || Boolean(this.graph.options.runtimeConsts);
      const old = scope.state.variables.get(name);
      return old ? old.constant === undefined : scope.kindOf(name) === 'function';
    };
    return array !== undefined && [...evaluated].some(isRuntime);
  }

  private addStep(write: Node['write']): Node {
    const node = this.graph.add(firstRank + this.steps.length, write, this.steps.slice(-1));
    this.steps.push(node);
    return node;
  }

  private borrowedBy(declaration: VariableDeclaration, name: string): string[] {
    if (!declaration.references.has(name) && !declaration.isBareLambda) return [];
    return [...declaration.borrows].filter(
      (other) => other !== name && (this.borrows.has(other) || declaration.names.includes(other)),
    );
  }

  private dropBorrowers(referent: string, cause = referent): void {
    for (const [name, referents] of this.borrows) {
      if (!referents.includes(referent) || this.dropped.has(name)) continue;
      this.dropped.set(name, `${cause}, which it referred to, was declared again`);
      this.dropBorrowers(name, cause);
    }
  }
}
