// Writes variables, new and old, and the statements between them.
import type { Variable } from '../scope/scope.js';
import type { Statement, VariableDeclaration } from '../syntax/item.js';
import { textAt } from '../syntax/tokens.js';
import { runOnLoad } from './definitions.js';
import { decltypeEdits, localDeclarations, type Binding } from './node.js';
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
  if (declaration.hasLambda) {
    // Captures and extended lambdas are illegal at namespace scope, so this becomes a function's static.
    writeFactory(writer, declaration, uses, { isReal: true });
    writer.emit(runOnLoad('icuda_made', 'icuda_make()'), ...declaration.names.map((name) => fetch(name, `"${name}"`)));
  } else {
    writer.emit(localDeclarations(uses), runOnLoad('icuda_before', ...retire(declaration)));
    writer.code(declaration, decltypeEdits(declaration, uses)).emit(runOnLoad('icuda_after', ...keep(declaration)));
  }
  writer.emit('}');
}

/** Refers to a variable of an earlier cell. `handle` is its quoted name, or its serial number if that was reused. */
export function writeOldVariable(
  writer: Writer,
  { name, type, constant }: Variable,
  namespace: string,
  handle: string,
): void {
  const declaration =
    constant === undefined
      ? `auto& ${name} = ::icuda::cell::at<${type}>(${handle});`
      : `constexpr auto ${name} = static_cast<${type.replace(/ const$/, '')}>(${constant}ull);`;
  writer.emit(`namespace ${namespace} { [[maybe_unused]] ${declaration} }`);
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
  const { names, specifiersAt, isStatic, captured } = declaration;
  const calls = (list: string[]) => (isReal ? list.map((call) => `${call};`) : []);
  writer.emit(
    ...names.map((name) => `struct icuda_tag_${name};`),
    'void icuda_make() {',
    localDeclarations(uses, captured),
    '{',
    ...calls(retire(declaration)),
  );
  const makeStatic = isReal && !isStatic ? [{ start: specifiersAt, end: specifiersAt, text: 'static ' }] : [];
  writer.code(declaration, [...makeStatic, ...decltypeEdits(declaration, uses)]);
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
): void {
  writer.emit(`static void ${id}() {`);
  for (const { statement, uses } of statements) {
    writer.at(statement.span).emit('{', localDeclarations(uses, statement.captured), statement.isShown ? '{ (' : '{');
    const code = () => writer.code(statement, decltypeEdits(statement, uses));
    writer.withMacro('return', returnMacro(statement), code);
    writer.emit(statement.isShown ? '), ::icuda::detail::Result{}; } }' : '; } }');
  }
  writer.emit('}');
}
