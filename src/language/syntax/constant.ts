import type { Declaration, Declarator } from './declaration.js';
import type { Code } from './item.js';
import { builtinTypes, looksLikeConstant, looksLikeNumberType, looksLikeType } from './keywords.js';
import type { NameContext } from './names.js';
import { textAt, type Token } from './tokens.js';

/** Whether this declares `const` numbers made from constants alone, which makes them definitions. */
export function isConstantNumber(
  code: Code,
  { specifiers, declarators }: Declaration,
  nameContext: NameContext,
): boolean {
  const isDeduced = specifiers.keywords.has('auto');
  return (
    specifiers.keywords.has('const') &&
    (!specifiers.typeName || isNumberType(specifiers.typeName.name, nameContext)) &&
    declarators.every(isPlain) &&
    !code.hasLambda &&
    code.tokens.every((_, i) => isArithmetic(code.tokens, i, isDeduced)) &&
    [...code.mentions].every((name) => isConstantName(name, nameContext))
  );
}

function isPlain({ id, initializer, isPointer, isReference, bounds }: Declarator): boolean {
  return Boolean(id && initializer) && !isPointer && !isReference && !bounds.length;
}

function isNumberType(name: string, nameContext: NameContext, depth = 0): boolean {
  if (builtinTypes.has(name) || looksLikeNumberType(name)) return true;
  const alias = depth < 8 ? nameContext.aliasOf(name) : undefined;
  return alias?.every((text) => /^(std|::)$/.test(text) || isNumberType(text, nameContext, depth + 1)) ?? false;
}

function isArithmetic(tokens: readonly Token[], index: number, isDeduced: boolean): boolean {
  const text = textAt(tokens, index);
  if (tokens[index]?.kind === 'literal') return text.startsWith("'");
  if (text === 'std') return /^(numeric_limits|\w+_t)$/.test(textAt(tokens, index + 2));
  // `const auto block = dim3(16, 16)` is no number.
  if (isDeduced && /^[({]$/.test(textAt(tokens, index + 1)) && looksLikeType(text)) return looksLikeNumberType(text);
  return !(isDeduced && text === '{');
}

function isConstantName(name: string, { kindOf }: NameContext): boolean {
  const kind = kindOf(name);
  if (kind) return kind !== 'variable' && kind !== 'function';
  return looksLikeConstant(name) || looksLikeType(name) || name === 'std' || name === 'numeric_limits';
}
