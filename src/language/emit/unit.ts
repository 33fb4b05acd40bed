// Generates the translation unit that runs a cell.
import { define, type Defined } from '../scope/define.js';
import type { Entry, Scope } from '../scope/scope.js';
import type { CellSource } from '../syntax/cell.js';
import type { ParsedCell } from '../syntax/parse.js';
import type { Header } from '../syntax/preprocess.js';
import { Graph, type GraphOptions } from './graph.js';
import { withoutHeavyHeaders } from './heavy-headers.js';
import { inDependencyOrder } from './order.js';
import { Sequence } from './sequence.js';
import { alwaysIncluded } from './standard-names.js';
import { Writer } from './writer.js';

export interface Plan extends Omit<Defined, 'scope' | 'fresh'> {
  text: string;
  /** The same without Thrust and CUB, if the notebook includes them and the unit seems not to use them. */
  lighterText: string | undefined;
  /** The scope while the cell runs: with its definitions, but not yet its variables. */
  scope: Scope;
  sequence: Sequence;
  /** Fingerprints of the kernels that its library offers to later ones. */
  kernels: readonly string[];
}

export function planFragment(before: Scope, cell: ParsedCell, flags: readonly string[]): Plan {
  const { scope, fresh, retired, reset } = define(before, cell);
  const showsValues = cell.items.some(
    (item) => item.mentions.has('icuda') || (item.kind === 'statement' && item.isShown),
  );
  const options = { fresh, flags, showsValues, isProgram: false };
  let { graph, sequence } = gather(scope, cell, { ...options, reused: new Set() });
  const reused = reusableKernels(graph, scope, fresh);
  if (reused.size) ({ graph, sequence } = gather(scope, cell, { ...options, reused }));
  const { text, lighterText } = write(graph, scope, cell, ['icuda.h', 'icuda/cell.h']);
  return { text, lighterText, scope, retired, reset, sequence, kernels: [...graph.kernels.values()] };
}

/** A program as it would be compiled from a file. */
export function programAlone({ text, file }: CellSource): string {
  return `${/\bicuda\s*::/.test(text) ? '#include <icuda.h>\n' : ''}#line 1 "${file}"\n${text}\n`;
}

/** A program with the notebook's definitions. Undefined if the notebook has nothing to add. */
export function programInNotebook(notebook: Scope, cell: ParsedCell): string | undefined {
  const { scope, fresh } = define(notebook.with({ variables: new Map() }), cell);
  const showsValues = cell.items.some((item) => item.mentions.has('icuda'));
  const { graph } = gather(scope, cell, { fresh, flags: [], showsValues, isProgram: true, reused: new Set() });
  const borrowsMacros = cell.items.some(({ macros }) =>
    [...macros.values()].some(({ span }) => span.cell.file !== cell.source.file),
  );
  const isOwnHeader = (name: string) => cell.headers.some((header) => header.name === name);
  const borrows =
    borrowsMacros || graph.entries.size > fresh.length || !scope.state.headers.every(({ name }) => isOwnHeader(name));
  return borrows ? write(graph, scope, cell, showsValues ? ['icuda.h'] : []).text : undefined;
}

function gather(scope: Scope, cell: ParsedCell, options: GraphOptions): { graph: Graph; sequence: Sequence } {
  const view = { scope, variable: (name: string) => sequence.binding(name) };
  const graph = new Graph(view, options);
  const sequence: Sequence = new Sequence(graph, view);
  for (const item of cell.items) {
    // Ignore a final `return 0;`: the body of a `main` was pasted in whole.
    if (item === cell.items.at(-1) && /^return(0|EXIT_SUCCESS)?;$/.test(item.tokens.map(({ text }) => text).join('')))
      continue;
    if (item.kind === 'statement') sequence.addStatement(item);
    if (item.kind === 'variable') sequence.addVariable(item);
  }
  for (const entry of options.fresh) graph.declare(entry);
  graph.complete();
  sequence.finish();
  return { graph, sequence };
}

function reusableKernels(graph: Graph, scope: Scope, fresh: readonly Entry[]): Set<Entry> {
  const isOnlyLaunched = (name: string) =>
    graph.codes.every(
      (code) =>
        !code.mentions.has(name) ||
        (code.onlyLaunched.has(name) && !code.tokens.some(({ text }) => text === '__global__')),
    );
  const reusable = [...graph.kernels].filter(
    ([entry, fingerprint]) =>
      scope.state.kernels.has(fingerprint) &&
      !fresh.includes(entry) &&
      [...entry.definition.names.keys()].every(isOnlyLaunched),
  );
  return new Set(reusable.map(([entry]) => entry));
}

function write(
  graph: Graph,
  scope: Scope,
  cell: ParsedCell,
  own: readonly string[],
): Pick<Plan, 'text' | 'lighterText'> {
  const standard = [...new Set([...alwaysIncluded, ...graph.nodes.flatMap(({ headers }) => headers).sort()])];
  const code = writeCode(graph, scope);
  const under = (headers: readonly Header[]) => {
    const writer = new Writer().emit([...own, ...standard].map((header) => `#include <${header}>`).join('\n'));
    for (const header of headers) writer.header(header);
    return writer.text + code;
  };
  const lighter = withoutHeavyHeaders(scope.state.headers, code, cell.headers);
  return { text: under(scope.state.headers), lighterText: lighter && under(lighter) };
}

function writeCode(graph: Graph, scope: Scope): string {
  const writer = new Writer();
  // A using-directive may name a namespace whose contents the unit does not need.
  const namespaces = new Map(
    scope.state.entries.map(({ definition: { context } }) => [JSON.stringify(context.namespaces), context]),
  );
  for (const context of namespaces.values())
    writer.within({ ...context, guard: '', pack: '', hasCLinkage: false }, () => {});
  for (const { definition } of graph.entries.keys()) {
    const forward = definition.type?.forward;
    if (forward) writer.at(definition.span).within(definition.context, () => writer.emit(forward));
  }

  for (const node of inDependencyOrder(graph.nodes)) {
    node.write(writer);
    node.isWritten = true;
  }
  return writer.text;
}
