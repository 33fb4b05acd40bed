// The symbols that earlier cells have defined, for completion and Shift-Tab.
import { tidyType } from '../../render/type-name.js';
import type { Scope } from '../../language/scope/scope.js';
import type { Definition } from '../../language/syntax/item.js';
import { commentBefore, Declarations } from './declarations.js';
import { namespaceSymbol, type CodeSymbol } from './symbol.js';

const ofDefinition = new WeakMap<Definition, CodeSymbol[]>();

function symbolsOf(definition: Definition, scope: Scope): CodeSymbol[] {
  const { span, names, context, owners } = definition;
  if (owners.length > 0) return [];
  const declared = new Declarations(span.cell.text, scope.kindOf, span).outermost();
  // What a macro declares cannot be read from the text, but its name is known.
  const symbols = [...names].map(([name, kind]): CodeSymbol => {
    const found = declared.find((symbol) => symbol.name === name);
    return found ?? { name, kind: kind === 'constexpr-function' ? 'function' : kind, declarations: [] };
  });
  return context.namespaces.reduceRight(
    (members, { name }): CodeSymbol[] => (name ? [namespaceSymbol(name, members)] : members),
    symbols,
  );
}

/** Spells a declaration: `float m[3][4]` from `m` and `float [3][4]`. */
function variableDeclaration(name: string, type: string): string {
  const [, element, bounds] = /^([^()]*?) ?((?:\[\d+\])+)$/.exec(type) ?? [];
  return bounds ? `${element} ${name}${bounds}` : `${type} ${name}`;
}

export function notebookSymbols(scope: Scope): CodeSymbol[] {
  const { entries, macros, variables } = scope.state;
  const defined = entries.flatMap(({ definition }) => {
    let symbols = ofDefinition.get(definition);
    if (!symbols) ofDefinition.set(definition, (symbols = symbolsOf(definition, scope)));
    return symbols;
  });
  return [
    ...defined,
    ...[...macros.values()].map(({ name, span: { cell, start, end } }): CodeSymbol => {
      const describe = () => commentBefore(cell.text, start);
      return { name, kind: 'macro', declarations: [cell.text.slice(start, end)], describe };
    }),
    ...[...variables.values()].map(({ name, type: spelled }): CodeSymbol => {
      const type = tidyType(spelled);
      return { name, kind: 'variable', type, declarations: [variableDeclaration(name, type)] };
    }),
  ];
}
