import { type Edit, spanText } from '../syntax/cell.js';
import type { Code } from '../syntax/item.js';
import type { Ordered } from './order.js';
import type { Writer } from './writer.js';

export interface Node extends Ordered<Node> {
  write(writer: Writer): void;
  /** The standard headers that its text needs. */
  headers: string[];
  /** Set once it has been written to the unit. */
  isWritten?: boolean;
}

/** A variable or constant. Each lives in a namespace of its own, so that it may be called `y1` or `index`. */
export interface Binding {
  name: string;
  namespace: string;
  node: Node;
  /** Constants are never captured, and keep their declared type. */
  isConstant: boolean;
  /** For a variable-length array of this cell, its declaration in a block. No other scope can hold its type. */
  inBlock?: string;
}

/**
 * Declares the bindings inside a block. Captured variables become local references, since lambdas capture only locals.
 */
export function localDeclarations(bindings: readonly Binding[], captured?: ReadonlySet<string>): string {
  return bindings
    .map(({ name, namespace, isConstant }) =>
      captured?.has(name) && !isConstant
        ? `auto& ${name} = ::icuda::cell::same(::${namespace}::${name});`
        : `using ::${namespace}::${name};`,
    )
    .join(' ');
}

/** The same for a statement or an initialiser. A lambda cannot capture a variable-length array. */
export function blockDeclarations(bindings: readonly Binding[], { captured, hasLambda }: Code): string {
  return bindings.map((one) => (!hasLambda && one.inBlock) || localDeclarations([one], captured)).join(' ');
}

export function usingDirectives(bindings: readonly Binding[]): string {
  return bindings.map(({ namespace }) => `namespace ${namespace} {} using namespace ${namespace};`).join(' ');
}

/** The edits that hide from code that later units see each variable as a reference. */
export function referenceEdits({ decltypes, span }: Code, bindings: readonly Binding[]): Edit[] {
  const isBound = (name: string) => bindings.some((binding) => binding.name === name && !binding.isConstant);
  const declaredType = (name: string) => `::icuda::cell::Referent<decltype(${name})>`;
  // OpenMP takes no reference for a loop's counter. It makes the counter private anyway.
  const counters = [
    ...spanText(span).matchAll(/#\s*pragma\s+omp\b(?!.*lastprivate).*\bfor\b.*\n\s*for\s*\(\s*(?=(\w+)\s*=)/g),
  ];
  return [
    ...decltypes
      .filter(({ name }) => isBound(name))
      .map(({ name, start, end }) => ({ start, end, text: declaredType(name) })),
    ...counters.flatMap(({ 0: before, 1: name = '', index }) => {
      const start = span.start + index + before.length;
      return isBound(name) ? { start, end: start, text: `${declaredType(name)} ` } : [];
    }),
  ];
}
