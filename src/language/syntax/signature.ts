// Normalises a function's name and parameter types, so that an edited function is recognised as the same one.
import { afterGroup, findOutside, findOutsideAngles, splitList } from './brackets.js';
import type { Declaration, DeclarationParser, Declarator } from './declaration.js';
import { builtinTypes, classKeys, qualifiers, specifiers } from './keywords.js';
import type { AliasTable } from './names.js';
import { textAt, textsIn, type Range } from './tokens.js';

const libraryAliases = new Map(
  Object.entries({
    size_t: 'unsigned long',
    ptrdiff_t: 'long',
    uint: 'unsigned',
    int8_t: 'signed char',
    uint8_t: 'unsigned char',
    int16_t: 'short',
    uint16_t: 'unsigned short',
    int32_t: 'int',
    uint32_t: 'unsigned',
    int64_t: 'long',
    uint64_t: 'unsigned long',
    half: '__half',
  }).map(([name, type]) => [name, type.split(' ')]),
);

/** A template's own parameters are written by position, as `$0`. */
export function parameterTypesOf(
  parser: DeclarationParser,
  declaration: Declaration,
  parameters: Range,
  aliasOf: AliasTable,
): string[] {
  const { tokens } = parser;
  const own = declaration.specifiers.templates.flatMap((header) => splitList(tokens, header));
  const positions = own.map((part) => textAt(tokens, findOutside(tokens, part, '=') - 1));
  const resolve = (text: string, depth = 0): readonly string[] => {
    if (positions.includes(text)) return [`$${positions.indexOf(text)}`];
    const alias = depth < 8 ? (aliasOf(text) ?? libraryAliases.get(text)) : undefined;
    return alias?.flatMap((part) => resolve(part, depth + 1)) ?? [text];
  };

  const types = splitList(tokens, parameters).map((part) => parameterType(parser, part, resolve));
  return types.join() === 'void' ? [] : types;
}

export function signatureOf(
  parser: DeclarationParser,
  declaration: Declaration,
  { id, parameters, to }: Declarator,
  aliasOf: AliasTable,
): string {
  const { tokens } = parser;
  const name = (id?.name ?? '') + (id?.arguments ? textsIn(tokens, id.arguments).join(' ') : '');
  if (!parameters) return name;
  const suffix = textsIn(tokens, {
    from: parameters.to + 1,
    to: findOutside(tokens, { from: parameters.to + 1, to }, '->', '='),
  });
  const list = parameterTypesOf(parser, declaration, parameters, aliasOf).join(', ');
  return `${name}(${list})${suffix.filter((text) => /^(const|&&?)$/.test(text)).join('')}`;
}

function parameterType(parser: DeclarationParser, part: Range, resolve: (text: string) => readonly string[]): string {
  const { tokens } = parser;
  const to = findOutsideAngles(tokens, part, ['=']);
  const { declarator } = parser.parameter({ from: part.from, to });
  const isNested = textsIn(tokens, { from: declarator.from, to }).includes('(');
  const decays = isNested ? undefined : declarator.bounds[0];

  const texts: string[] = [];
  for (let i = part.from; i < to; i++) {
    if (i + 1 === decays?.from) {
      texts.push('*');
      i = afterGroup(tokens, i) - 1;
    } else if (textAt(tokens, i) === 'std' && textAt(tokens, i + 1) === '::') i++;
    else if (!declarator.names.includes(i)) texts.push(...resolve(textAt(tokens, i)));
  }
  return canonical(texts.filter((text) => text === 'const' || !(specifiers.has(text) || classKeys.has(text))));
}

function canonical(texts: readonly string[]): string {
  const firstOperator = texts.findIndex((text, i) => /^[*&(]/.test(text) && i > texts.lastIndexOf('>'));
  const base = firstOperator < 0 ? texts : texts.slice(0, firstOperator);
  const rest = firstOperator < 0 ? [] : texts.slice(firstOperator);
  // A const on the parameter itself is no part of the function's type.
  if (qualifiers.has(rest.at(-1) ?? '')) rest.pop();

  const isConst = base[0] === 'const' || base.at(-1) === 'const';
  let type = base.filter((text, i) => text !== 'const' || (i > 0 && i < base.length - 1));
  if (type.every((text) => builtinTypes.has(text))) {
    const implied = (text: string) => text === 'int' || (text === 'signed' && !base.includes('char'));
    type = type.filter((text) => !implied(text)).sort();
    if (!type.length) type = ['int'];
  }
  return [...(isConst && rest.length ? ['const'] : []), ...type, ...rest].join(' ');
}
