// Writes variables, new and old, and the statements between them.
import type { Variable } from '../scope/scope.js';
import type { ArrayParts, Statement, VariableDeclaration } from '../syntax/item.js';
import { textAt } from '../syntax/tokens.js';
import { runOnLoad } from './definitions.js';
import { blockDeclarations, referenceEdits, localDeclarations, type Binding } from './node.js';
import { safePointEdits } from './safe-points.js';
import type { Writer } from './writer.js';

const typeOf = ({ references }: VariableDeclaration, name: string) =>
  `decltype(${name})${references.has(name) ? '&' : ''}`;
const retire = ({ names }: VariableDeclaration) => names.toReversed().map((name) => `::icuda::cell::retire("${name}")`);
const keep = (declaration: VariableDeclaration) =>
  declaration.names.map((name) => `::icuda::cell::keep<${typeOf(declaration, name)}>("${name}", ${name})`);

export function writeNewVariable(
  writer: Writer,
  declaration: VariableDeclaration,
  namespace: string,
  uses: readonly Binding[],
): void {
  writer.at(declaration.span).emit(`namespace ${namespace} {`);
  if (declaration.hasLambda || uses.some(({ inBlock }) => inBlock)) {
    // Captures, extended lambdas and variable-length arrays are illegal at namespace scope, so this becomes a function's static.
    writeFactory(writer, declaration, uses, { isReal: true });
    writer.emit(runOnLoad('icuda_made', 'icuda_make()'), ...declaration.names.map((name) => fetch(name, `"${name}"`)));
  } else {
    writer.emit(localDeclarations(uses), runOnLoad('icuda_before', ...retire(declaration)));
    writer.code(declaration, referenceEdits(declaration, uses)).emit(runOnLoad('icuda_after', ...keep(declaration)));
  }
  writer.emit('}');
}

/** A variable-length array lives on the heap. Later cells know its length, and see an ordinary array. */
export function writeNewArray(
  writer: Writer,
  declaration: VariableDeclaration,
  { declarator, bounds }: ArrayParts,
  namespace: string,
  uses: readonly Binding[],
): void {
  const [name] = declaration.names;
  const { specifiersAt } = declaration;
  writer.at(declaration.span).emit(`namespace ${namespace} {`, localDeclarations(uses));
  writer.code(declaration, [
    { start: specifiersAt, end: specifiersAt, text: 'typedef ' },
    { ...declarator, text: 'icuda_element' },
  ]);
  bounds.forEach((span, i) =>
    writer
      .emit(`const long icuda_bound${i} = (`)
      .code({ ...declaration, span })
      .emit(');'),
  );
  const lengths = bounds.map((_, i) => `icuda_bound${i}`).join(', ');
  writer.emit(
    runOnLoad('icuda_before', ...retire(declaration)),
    `icuda_element* const icuda_data = ::icuda::cell::keepArray<icuda_element>("${name}", {${lengths}});`,
    bounds.length === 1 ? `[[maybe_unused]] icuda_element* const ${name} = icuda_data;` : '',
    '}',
  );
}

export function arrayInBlock(name: string, { bounds }: ArrayParts, namespace: string): string {
  const shape = bounds.map((_, i) => `[::${namespace}::icuda_bound${i}]`).join('');
  const element = `::${namespace}::icuda_element`;
  return `[[maybe_unused]] ${element} (&${name})${shape} = *reinterpret_cast<${element} (*)${shape}>(::${namespace}::icuda_data);`;
}

/** No template takes a variable-length array, so one is shown through its pointer. */
const asPointer = (binding: Binding): Binding =>
  binding.inBlock ? { ...binding, inBlock: `auto* ${binding.name} = ::${binding.namespace}::icuda_data;` } : binding;

/** Refers to a variable of an earlier cell. `handle` is its quoted name, or its serial number if that was reused. */
export function writeOldVariable(
  writer: Writer,
  { name, type, constant, classKey = '' }: Variable,
  namespace: string,
  handle: string,
): void {
  const declaration =
    constant === undefined
      ? `using icuda_type = ${classKey} ${type}; [[maybe_unused]] auto& ${name} = ::icuda::cell::variable<icuda_type>(${handle});`
      : `[[maybe_unused]] constexpr auto ${name} = static_cast<${type.replace(/ const$/, '')}>(${constant}ull);`;
  writer.emit(`namespace ${namespace} { ${declaration} }`);
}

/** Refers to an earlier variable whose type has no name: its declaration is compiled again, only to get the type. */
export function writeUnnameableVariable(
  writer: Writer,
  name: string,
  declaration: VariableDeclaration,
  namespace: string,
  uses: readonly Binding[],
  handle: string,
): void {
  writer.at(declaration.span).emit(`namespace ${namespace} {`);
  writeFactory(writer, declaration, uses, { isReal: false });
  // nvcc's wrapper for a `__host__ __device__` lambda works in a library only after one has been constructed there.
  const needsOneMade = declaration.isBareLambda && declaration.tokens.some(({ text }) => text === '__host__');
  writer.emit(needsOneMade ? runOnLoad('icuda_made', 'icuda_make()') : '', fetch(name, handle), '}');
}

function fetch(name: string, handle: string): string {
  return `[[maybe_unused]] auto& ${name} = ::icuda::cell::fetch<icuda_tag_${name}>(${handle});`;
}

function writeFactory(
  writer: Writer,
  declaration: VariableDeclaration,
  uses: readonly Binding[],
  { isReal }: { isReal: boolean },
): void {
  const { names, specifiersAt, isStatic } = declaration;
  const calls = (list: string[]) => (isReal ? list.map((call) => `${call};`) : []);
  writer.emit(
    ...names.map((name) => `struct icuda_tag_${name};`),
    'void icuda_make() {',
    blockDeclarations(uses, declaration),
    '{',
    ...calls(retire(declaration)),
  );
  const makeStatic = isReal && !isStatic ? [{ start: specifiersAt, end: specifiersAt, text: 'static ' }] : [];
  writer.code(declaration, [...makeStatic, ...referenceEdits(declaration, uses)]);
  writer.emit(
    ...names.map((name) => `(void)::icuda::cell::Publish<icuda_tag_${name}, decltype(${name})>{}; (void)${name};`),
    ...calls(keep(declaration)),
    '} }',
  );
}

/**
 * What `return` is defined as in a statement: error-checking macros written for `main` then leave the cell, like exit.
 */
function returnMacro({ tokens, hasLambda, bodies }: Statement): string | undefined {
  const at = hasLambda || bodies.length ? -1 : tokens.findIndex(({ text }) => text === 'return');
  return at < 0 ? undefined : `::icuda::cell::Leave{} = ${textAt(tokens, at + 1) === ';' ? 0 : ''}`;
}

export function writeStatements(
  writer: Writer,
  id: string,
  statements: readonly { statement: Statement; uses: readonly Binding[] }[],
  { hasSafePoints }: { hasSafePoints?: boolean },
): void {
  // Without the asm, gcc drops the call of a function whose first act is to write through a null pointer.
  writer.emit(`static void ${id}() { __asm__ volatile("");`);
  for (const { statement, uses } of statements) {
    writer
      .at(statement.span)
      .emit(
        '{',
        blockDeclarations(statement.isShown && statement.tokens.length === 1 ? uses.map(asPointer) : uses, statement),
        statement.isShown ? '{ (' : '{',
      );
    const edits = [...referenceEdits(statement, uses), ...(hasSafePoints ? safePointEdits(statement) : [])];
    const code = () => writer.code(statement, edits);
    writer.withMacro('return', returnMacro(statement), code);
    writer.emit(statement.isShown ? '), ::icuda::detail::Result{}; } }' : '; } }');
  }
  writer.emit('}');
}
