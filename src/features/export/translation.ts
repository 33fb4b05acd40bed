// Turns cells into the parts of one program. C++ allows each name one definition, so every later version of a
// definition or variable gets a numbered name, and so does each caller whose meaning changes with it.
import { inDependencyOrder } from '../../language/emit/order.js';
import { standardHeadersFor } from '../../language/emit/standard-headers.js';
import { define } from '../../language/scope/define.js';
import { codeDigest, type Entry, Scope } from '../../language/scope/scope.js';
import { digest, type Edit } from '../../language/syntax/cell.js';
import type { Code, Statement, VariableDeclaration } from '../../language/syntax/item.js';
import type { ParsedCell } from '../../language/syntax/parse.js';
import type { Header } from '../../language/syntax/preprocess.js';
import { DefinitionGroups, type DefinitionGroup } from './groups.js';
import { type Piece, type Renames, rewrite, within } from './text.js';

/** One execution of a variable's declaration. A variable that is declared again gets a new instance. */
interface Instance {
  name: string;
  declaration: VariableDeclaration;
  /** The variables that its initialiser uses, and the exported name that each class had then. */
  uses: Instance[];
  classes: Renames;
}

interface Node {
  entry: Entry;
  rank: number;
  needs: Node[];
  prefers: Node[];
}

/** Names of the C library that a notebook may use for its own constants. */
const libraryNames = ['y0', 'y1', 'yn', 'j0', 'j1', 'jn', 'gamma', 'index', 'time', 'main'];
const usesDevice = /^(?:<<<|thrust|cub|cuda(?:Launch|GraphLaunch)\w*|cu\w+Async|cublas\w+)$/;

export class Translation {
  scope = Scope.empty;
  readonly headers: Header[] = [];
  readonly standardHeaders = new Set<string>();
  readonly definitions: Piece[] = [];
  /** The body of `main`. */
  readonly steps: Piece[] = [];
  readonly warnings: string[] = [];
  /** By cell, the function that a program's `main` became, and how many parameters it has. */
  readonly programs = new Map<number, { name: string; parameters: number }>();
  hasDestructors = false;

  private readonly taken = new Set<string>();
  private readonly instances = new Map<string, Instance>();
  /** The exported names of each version of a group that has been written, by its fingerprint. */
  private readonly written = new Map<string, Renames>();
  private readonly writtenEntries = new Set<string>();
  private groups = new DefinitionGroups(Scope.empty);
  private count = 0;

  /** `shared` holds the variables that functions use. It is added to here; if it grew, translate again. */
  constructor(
    private readonly shared: Set<string>,
    private readonly wordsInUse: ReadonlySet<string>,
  ) {}

  addFragment(cell: ParsedCell, count: number): void {
    this.enter(define(this.scope, cell).scope, cell, count);
    const steps = cell.items.filter((item) => item.kind === 'statement' || item.kind === 'variable');
    if (steps.length > 0) this.steps.push({ text: `\n  // Cell ${count}` });
    for (const item of steps) {
      if (item.kind === 'statement') this.addStatement(item);
      else this.addVariable(item);
    }
    const reached = this.groups.closure(steps.flatMap((item) => this.groups.namedBy(item)));
    const codes = [...steps, ...reached.flatMap(({ entries }) => entries.map(({ definition }) => definition))];
    const waits = steps.at(-1)?.mentions.has('cudaDeviceSynchronize');
    if (!waits && codes.some(({ tokens }) => tokens.some(({ text }) => usesDevice.test(text)))) {
      this.steps.push({ text: '  cudaDeviceSynchronize();' });
    }
  }

  addProgram(cell: ParsedCell, count: number, isAlone: boolean): void {
    const before = this.scope;
    const { scope, fresh } = define(isAlone ? Scope.empty : before.with({ variables: new Map() }), cell);
    this.enter(scope, cell, count);
    const roots = this.groups.all.filter(({ entries }) => entries.some((entry) => fresh.includes(entry)));
    const main = fresh.find(({ definition }) => definition.kind === 'function' && definition.names.has('main'));
    const types = /\((.*)\)/.exec(main?.definition.function?.signature ?? '')?.[1] ?? '';
    const name = this.require(roots).get('main') ?? '';
    this.programs.set(count, { name, parameters: /^(?:void)?$/.test(types) ? 0 : types.split(',').length });
    this.steps.push({ text: `\n  // Cell ${count}\n  runProgram(argv[0], "${count}");` });
    this.setScope(before);
  }

  /** Writes the definitions that no cell has used. */
  finish(): void {
    const isNew = ({ definition }: Entry) => !this.writtenEntries.has(codeDigest(definition));
    this.require(this.groups.all.filter(({ entries }) => entries.some(isNew)));
  }

  private enter(scope: Scope, cell: ParsedCell, count: number): void {
    this.count = count;
    this.setScope(scope);
    this.headers.push(...cell.headers.filter(({ name }) => !this.headers.some((known) => known.name === name)));
  }

  private setScope(scope: Scope): void {
    this.scope = scope;
    this.groups = new DefinitionGroups(scope);
  }

  private newName(wanted: string, isGlobal: boolean): string {
    const base = wanted === 'main' ? `cell${this.count}` : wanted;
    let name = base;
    const isTaken = () =>
      this.taken.has(name) ||
      (isGlobal && libraryNames.includes(name)) ||
      (name !== wanted && this.wordsInUse.has(name));
    for (let number = 2; isTaken(); number++) name = `${base}_${number}`;
    this.taken.add(name);
    return name;
  }

  private variablesOf(code: Code, entry?: Entry): [string, Instance][] {
    return [...code.mentions].flatMap((name) => {
      const instance =
        this.scope.state.variables.has(name) && (entry?.values.has(name) ?? true) && this.instances.get(name);
      return instance ? [[name, instance] as [string, Instance]] : [];
    });
  }

  /** A digest that changes with anything that the group's meaning depends on. */
  private fingerprint(group: DefinitionGroup): string {
    const own = ({ entries }: DefinitionGroup) =>
      entries.map((entry) => {
        const { definition, generation } = entry;
        const macros = [...definition.tested].map((name) => definition.macros.get(name)?.body.map(({ text }) => text));
        const variables = this.variablesOf(definition, entry).map(([, { name }]) => name);
        const isStorage = definition.kind === 'device-variable' || definition.kind === 'namespace-variable';
        const namespaces = definition.context.namespaces.map(({ name }) => name);
        return JSON.stringify([
          codeDigest(definition),
          namespaces,
          definition.context.guard,
          macros,
          variables,
          isStorage && generation,
        ]);
      });
    return digest(...own(group), ...this.groups.closure([group]).flatMap(own).sort());
  }

  /** Writes whatever these groups need that is not yet written, and returns the exported names of it all. */
  private require(roots: readonly DefinitionGroup[]): Renames {
    const needed = this.groups.closure([...this.groups.all.filter(({ names }) => names.length === 0), ...roots]);
    const renames = new Map<string, string>();
    const entries: Entry[] = [];
    for (const group of needed) {
      const fingerprint = this.fingerprint(group);
      let names = this.written.get(fingerprint);
      if (!names) {
        const isConstant = group.entries.some(({ definition }) => definition.kind === 'constant');
        names = new Map(group.names.map((name) => [name, this.newName(name, isConstant)]));
        this.written.set(fingerprint, names);
        entries.push(...group.entries);
      }
      for (const [from, to] of names) renames.set(from, to);
    }
    this.writeEntries(entries, renames);
    return renames;
  }

  private writeEntries(entries: readonly Entry[], renames: Renames): void {
    const nodes = entries.map((entry): Node => ({ entry, rank: entry.order, needs: [], prefers: [] }));
    for (const node of nodes) {
      const { definition } = node.entry;
      const named = new Set(this.groups.namedBy(definition).flatMap((group) => group.entries));
      for (const other of nodes.filter((one) => one !== node)) {
        const theirs = other.entry.definition;
        const isNamed = [...theirs.names.keys()].some(
          (name) => definition.mentions.has(name) || definition.qualified.has(name) || definition.owners.includes(name),
        );
        if (isNamed && !theirs.function && theirs.kind !== 'member') node.needs.push(other);
        else if ((isNamed || named.has(other.entry) || theirs.isImplicit) && other.rank < node.rank)
          node.prefers.push(other);
        else if (isNamed && theirs.kind === 'function') node.prefers.push(other);
      }
    }
    const ordered = inDependencyOrder(nodes).map(({ entry }) => entry);
    const declared = new Set<Entry>();
    for (const entry of ordered) {
      declared.add(entry);
      const isUsedEarly = (other: Entry) =>
        [...other.definition.names.keys()].some((name) => entry.definition.mentions.has(name));
      for (const later of ordered.filter((other) => !declared.has(other) && isUsedEarly(other))) {
        declared.add(later);
        this.declareAhead(later, renames);
      }
      this.writeEntry(entry, renames);
    }
  }

  private declareAhead({ definition }: Entry, renames: Renames): void {
    const { span, context, function: parts, type } = definition;
    if (type?.forward) {
      const text = type.forward.replace(/\w+(?=\s*;)/, (name) => renames.get(name) ?? name);
      this.definitions.push({ text: `\n${within(context, renames, text)}`, macros: definition.macros });
    } else if (definition.kind === 'function' && parts?.headEnd !== undefined) {
      const head = { ...definition, span: { ...span, end: parts.headEnd } };
      this.definitions.push(
        rewrite(head, renames, parts.defaults, (text) => `\n${within(context, renames, `${text};`)}`),
      );
    }
  }

  private writeEntry(entry: Entry, all: Renames): void {
    const { definition } = entry;
    const { mentions, names, owners, context, tokens, span } = definition;
    const qualifiers = this.groups.namedBy(definition).flatMap((group) => group.names);
    const isInvolved = (name: string) =>
      mentions.has(name) ||
      names.has(name) ||
      owners.includes(name) ||
      qualifiers.includes(name) ||
      context.namespaces[0]?.name === name;
    const renames = new Map([...all].filter(([name]) => isInvolved(name)));
    for (const [name, instance] of this.variablesOf(definition, entry)) {
      this.share(instance);
      renames.set(name, `${instance.name}_ref()`);
    }
    const key = codeDigest(definition);
    if (definition.shared.length > 0 && this.writtenEntries.has(key) && !this.taken.has(`cell${this.count}`)) {
      this.warnings.push(
        `cell ${this.count}: the static variables of ${[...names.keys()].join(', ')} start afresh, since code that it uses has changed`,
      );
    }
    this.writtenEntries.add(key);
    this.hasDestructors ||=
      Boolean(definition.type) && tokens.some(({ text }, i) => text === '~' && names.has(tokens[i + 1]?.text ?? ''));
    // Only a function called main may leave out its last `return`.
    const returns = tokens.at(-4)?.text === 'return' || !names.has('main') || definition.kind !== 'function';
    const edits: Edit[] = returns ? [] : [{ start: span.end - 1, end: span.end - 1, text: '  return 0;\n' }];
    this.noteHeaders(definition);
    const piece = rewrite(definition, renames, edits, (text) => within(context, renames, text));
    this.definitions.push({ ...piece, text: `\n${piece.text}` });
  }

  private share({ name, uses }: Instance): void {
    this.shared.add(name);
    for (const other of uses) this.share(other);
  }

  private noteHeaders(code: Code): void {
    const isDeclared = (name: string) => this.scope.kindOf(name) !== undefined;
    for (const header of standardHeadersFor(code, this.scope, isDeclared)) this.standardHeaders.add(header);
  }

  /** The renames for code that goes in `main`. */
  private namesFor(code: Code): Map<string, string> {
    this.noteHeaders(code);
    const named = this.groups.namedBy(code);
    const all = this.require(named);
    const renames = new Map(named.flatMap(({ names }) => names.map((name) => [name, all.get(name) ?? name])));
    for (const [name, instance] of this.variablesOf(code)) {
      renames.set(name, instance.name);
      for (const [type, was] of instance.classes) {
        const group = this.groups.all.filter(({ names }) => names.includes(type));
        if (this.require(group).get(type) === was) continue;
        this.warnings.push(`cell ${this.count}: ${name} keeps the methods that ${type} had when ${name} was declared`);
      }
    }
    return renames;
  }

  private addStatement(statement: Statement): void {
    const wrap = (text: string) => (statement.isShown ? `(void)(${text});` : /[;}]$/.test(text) ? text : `${text};`);
    this.steps.push(indented(rewrite(statement, this.namesFor(statement), [], wrap)));
  }

  private addVariable(declaration: VariableDeclaration): void {
    const { names, specifiersAt, isStatic, references, tokens } = declaration;
    const renames = this.namesFor(declaration);
    const uses = this.variablesOf(declaration).filter(([name]) => !names.includes(name));
    const classes = new Map([...renames].filter(([name]) => this.scope.isClass(name)));
    const variables = new Map(this.scope.state.variables);
    for (const name of names) {
      const old = variables.has(name) && this.instances.get(name);
      if (old && this.hasDestructors && !old.declaration.references.has(name))
        this.steps.push({ text: `  destroy(${old.name});` });
      const instance = { name: this.newName(name, false), declaration, uses: uses.map(([, one]) => one), classes };
      this.instances.set(name, instance);
      renames.set(name, instance.name);
      variables.set(name, { name, type: '', serial: 0, layouts: new Map(), headers: [], borrows: [] });
    }
    this.scope = this.scope.with({ variables });

    const own = renames.get(names[0] ?? '') ?? '';
    const makeStatic: Edit[] = isStatic ? [] : [{ start: specifiersAt, end: specifiersAt, text: 'static ' }];
    if (this.shared.has(own)) {
      // A static behind an accessor: functions can reach it, and it is still constructed when `main` gets here.
      for (const [name, instance] of uses) renames.set(name, `${instance.name}_ref()`);
      const wrap = (text: string) => `\nauto& ${own}_ref() {\n  ${text}\n  return ${own};\n}`;
      this.definitions.push(rewrite(declaration, renames, makeStatic, wrap));
      this.steps.push({ text: `  auto& ${own} = ${own}_ref();` });
      return;
    }
    // Make it static, since a notebook's variables start as zeros and its arrays are not on the stack.
    const after = tokens[tokens.findLastIndex(({ text }) => text === names[0]) + 1]?.text ?? '';
    const isBare =
      !references.has(names[0] ?? '') && (/^[[;,]?$/.test(after) || tokens.some(({ text }) => text === 'array'));
    this.steps.push(indented(rewrite(declaration, renames, isBare && names.length === 1 ? makeStatic : [])));
  }
}

function indented(piece: Piece): Piece {
  // Indent only the first line of code with a raw or continued string, whose value would change.
  const isLiteral = /R"|\\\n/.test(piece.text);
  return { ...piece, text: piece.text.replace(isLiteral ? /^(?!#)/ : /^(?=[^#\n])/gm, '  ') };
}
