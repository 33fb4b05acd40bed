// Classifies a top-level item as a statement, a variable, or a definition of some kind.
import { findOutsideAngles, splitList } from './brackets.js';
import { type Edit, spanText } from './cell.js';
import type { Analysis } from './code.js';
import { isConstantNumber } from './constant.js';
import type { Declaration, Declarator } from './declaration.js';
import { includesIn } from './includes.js';
import {
  namespacePrefix,
  type Code,
  type Definition,
  type DefinitionKind,
  type FunctionParts,
  type Item,
} from './item.js';
import { words } from './keywords.js';
import type { NameContext, NameKind } from './names.js';
import { describeRecord, enumerators } from './record.js';
import { parameterTypesOf, signatureOf } from './signature.js';
import { textAt, textsIn, type Range } from './tokens.js';
import { describeVariable } from './variable.js';

/** Functions that the language or the libraries call by argument-dependent lookup, without the user naming them. */
const calledImplicitly = words('begin end rbegin rend size data swap iter_swap get abs min max hash_value');
const libraryNamespaces = words('std thrust cub cuda icuda');

export function plainDefinition(code: Code, kind: DefinitionKind, names: [string, NameKind][]): Definition {
  const keys = names.map(([name]) => namespacePrefix(code.context) + name);
  return {
    ...code,
    kind,
    keys,
    names: new Map(names),
    owners: [],
    isImplicit: false,
    template: '',
    shared: [],
    sharingEdits: [],
  };
}

/** `using …`, `namespace a = b;`, and what begins like a definition but cannot be read as one. */
export function classifyUnparsed({ code }: Analysis): Definition {
  const { tokens } = code;
  const texts = tokens.map(({ text }) => text);
  const keyword = findOutsideAngles(tokens, { from: 0, to: tokens.length }, ['using', 'namespace', 'concept']);
  if (texts[keyword + 2] === '=') {
    const alias = plainDefinition(code, 'alias', [[textAt(tokens, keyword + 1), 'type']]);
    return { ...alias, template: texts.slice(0, keyword).join(' ') };
  }
  const keys = [namespacePrefix(code.context) + texts.join(' ')];
  if (texts[0] !== 'using') return { ...plainDefinition(code, 'other', []), keys };
  return { ...plainDefinition(code, 'using', []), keys, isImplicit: true };
}

export function classifyDeclaration(analysis: Analysis, declaration: Declaration, nameContext: NameContext): Item {
  const { code, parser } = analysis;
  const { keywords, record, templates } = declaration.specifiers;
  const [first] = declaration.declarators;
  const id = first?.id ?? record?.name;
  const kind = kindOfDeclaration(analysis, declaration, nameContext);
  if (kind === 'variable') return describeVariable(analysis, declaration);

  const declared = declaration.declarators.flatMap(({ names }) => names.map((index) => textAt(code.tokens, index)));
  const named = (names: readonly (string | undefined)[], as: NameKind) =>
    names.flatMap((name): [string, NameKind][] => (name === undefined ? [] : [[name, as]]));
  const isFunction = first?.parameters !== undefined && !keywords.has('typedef');
  const names = isFunction
    ? named([id?.name], keywords.has('constexpr') ? 'constexpr-function' : 'function')
    : [
        ...named(declared, keywords.has('typedef') ? 'type' : kind === 'constant' ? 'constant' : 'variable'),
        ...named([kind === 'type' || kind === 'forward' ? record?.name?.name : undefined], 'type'),
        ...named(enumerators(parser, record), 'constant'),
      ];

  const owners = id?.qualifiers ?? [];
  const inLibrary = libraryNamespaces.has(code.context.namespaces[0]?.name ?? owners[0] ?? '');
  // The enumerators of an X macro come from a file.
  const hasHiddenNames = record?.key === 'enum' && includesIn(spanText(code.span)).length > 0;
  const [beforeStart, start] = [
    code.tokens[declaration.specifiers.start - 1],
    code.tokens[declaration.specifiers.start],
  ];
  const definition: Definition = {
    ...plainDefinition(code, kind, names),
    owners,
    isImplicit:
      inLibrary ||
      hasHiddenNames ||
      (kind === 'function' && (calledImplicitly.has(id?.name ?? '') || /^operator /.test(id?.name ?? ''))),
    template: templates.map((header) => `<${textsIn(code.tokens, header).join(' ')}>`).join(''),
    isSpecialization:
      keywords.has('template') && (id?.arguments !== undefined || !templates.some(({ from, to }) => from < to)),
    attributesAt: (beforeStart?.end ?? 0) <= (start?.start ?? 0) ? start?.start : undefined,
    ...sharing(analysis, declaration, kind, nameContext),
  };

  const prefix = namespacePrefix(code.context) + owners.map((owner) => `${owner}::`).join('');
  const isInstantiation = keywords.has('template') && !templates.length;
  if (isInstantiation) return { ...definition, kind: 'other', keys: [code.tokens.map(({ text }) => text).join(' ')] };
  if (isFunction) {
    definition.function = functionParts(analysis, declaration, first, nameContext);
    definition.keys = [prefix + definition.function.signature];
  } else if (id?.arguments || owners.length) {
    definition.keys = [prefix + (id?.name ?? '') + textsIn(code.tokens, id?.arguments ?? { from: 0, to: 0 }).join(' ')];
  }
  if (kind === 'prototype' || kind === 'forward')
    definition.keys = definition.keys.map((key) => `${key};${declared.join()}`);
  if (kind === 'type' && record) {
    const canForward = record.name && record.key !== 'enum' && !templates.length && !owners.length;
    const forward = canForward ? `${record.key} ${record.name?.name};` : undefined;
    definition.type = { ...describeRecord(parser, record, nameContext.aliasOf), forward };
  }
  return definition;
}

function kindOfDeclaration(
  { code }: Analysis,
  declaration: Declaration,
  nameContext: NameContext,
): DefinitionKind | 'variable' {
  const { keywords, record } = declaration.specifiers;
  const [first] = declaration.declarators;
  if (record?.body && (!first || keywords.has('typedef'))) return 'type';
  if (!first || (keywords.has('typedef') && first.id?.name === record?.name?.name)) return 'forward';
  if (keywords.has('typedef')) return 'alias';
  if (first.id?.qualifiers.length) return 'member';
  if (first.parameters)
    return declaration.body === undefined && textAt(code.tokens, first.to - 1) !== 'delete' ? 'prototype' : 'function';
  if (keywords.has('__shared__')) return 'other';
  if (keywords.has('extern') && !first.initializer) return 'prototype';

  const isReadOnly = keywords.has('constexpr') || (keywords.has('const') && !first.isPointer && first.initializer);
  if (['__device__', '__constant__', '__managed__'].some((word) => keywords.has(word)))
    return isReadOnly ? 'other' : 'device-variable';
  if (keywords.has('template')) return isReadOnly || nameContext.isProgram ? 'other' : 'namespace-variable';
  if (keywords.has('constexpr') || isConstantNumber(code, declaration, nameContext)) return 'constant';
  if (nameContext.isProgram) return 'other';
  const { namespaces, header } = code.context;
  const needsOwnName =
    keywords.has('thread_local') || keywords.has('__thread') || nameContext.isExtern(first.id?.name ?? '');
  return namespaces.length || header || needsOwnName ? 'namespace-variable' : 'variable';
}

function functionParts(
  { code, parser, outline }: Analysis,
  declaration: Declaration,
  declarator: Declarator,
  nameContext: NameContext,
): FunctionParts {
  const { tokens, span } = code;
  const { keywords, templates } = declaration.specifiers;
  const list = declarator.parameters ?? { from: 0, to: 0 };
  const defaults = [...templates, list]
    .flatMap((range) => splitList(tokens, range))
    .map((part): Range => ({ from: findOutsideAngles(tokens, part, ['=']), to: part.to }))
    .filter(({ from, to }) => from < to);
  const headEnd = declaration.headEnd ?? tokens.length;
  const written = (index: number) => (tokens[index]?.fromMacro ? undefined : tokens[index]);

  // The body of a constexpr function, or of one that deduces its type, is needed wherever it is called.
  const isDeduced =
    (keywords.has('auto') || textAt(tokens, declaration.specifiers.end - 2) === 'auto') &&
    !textsIn(tokens, declarator).includes('->');
  const needsBody = isDeduced || keywords.has('constexpr') || keywords.has('consteval');
  const canSplit = !needsBody && defaults.every(({ from, to }) => written(from) && written(to));
  const [open, close] = [written(list.from - 1), written(list.to)];
  return {
    isKernel: keywords.has('__global__'),
    runsOnHost: !keywords.has('__global__') && (keywords.has('__host__') || !keywords.has('__device__')),
    runsOnDevice: keywords.has('__global__') || keywords.has('__device__'),
    parameterTypes: parameterTypesOf(parser, declaration, list, nameContext.aliasOf),
    inlineEdits: inlineEdits(code, declaration),
    headEnd: canSplit ? written(headEnd)?.start : undefined,
    headMentions: new Set(outline.mentions.filter(({ index }) => index < headEnd).map(({ name }) => name)),
    defaults: defaults.map(({ from, to }) => ({
      start: tokens[from]?.start ?? 0,
      end: tokens[to]?.start ?? 0,
      text: '',
    })),
    parameters: open && close && { cell: span.cell, start: open.start, end: close.end },
    signature: signatureOf(parser, declaration, declarator, nameContext.aliasOf),
  };
}

/** Finds the statics that must outlive the unit, and makes their owner `inline` so that the loader merges them. */
function sharing(
  { code, outline }: Analysis,
  declaration: Declaration,
  kind: DefinitionKind,
  { isProgram }: NameContext,
): Pick<Definition, 'shared' | 'sharingEdits'> {
  const { tokens } = code;
  const { keywords } = declaration.specifiers;
  const own = kind === 'namespace-variable' ? [{ declaration, inFunction: false }] : [];
  const shared = [...own, ...outline.statics]
    .filter(
      ({ declaration: { specifiers } }) =>
        !isProgram && !tokens[specifiers.keywords.get('static') ?? specifiers.start]?.fromMacro,
    )
    .map(({ declaration: { specifiers, from, to }, inFunction }) => ({
      offset: tokens[specifiers.keywords.get('static') ?? specifiers.start]?.start ?? 0,
      tokens: tokens.slice(from, to),
      inFunction,
    }));

  const [first] = declaration.declarators;
  const repeatsConstant = keywords.has('const') && !first?.initializer && !declaration.specifiers.typeName;
  const isStaticMember = kind === 'member' && !first?.parameters && !repeatsConstant && !isProgram;
  const isShared = (shared.length > 0 && kind !== 'type') || isStaticMember;
  return { shared, sharingEdits: isShared ? inlineEdits(code, declaration) : [] };
}

function inlineEdits({ tokens }: Code, { specifiers: { keywords, start } }: Declaration): Edit[] {
  const edits: Edit[] = [];
  const [first, keyword] = [tokens[start], tokens[keywords.get('static') ?? -1]];
  const isInline = ['inline', '__inline__', '__forceinline__', 'constexpr'].some((word) => keywords.has(word));
  if (first && !isInline) edits.push({ start: first.start, end: first.start, text: 'inline ' });
  if (keyword && !keyword.fromMacro) edits.push({ start: keyword.start, end: keyword.end, text: '' });
  return edits;
}
