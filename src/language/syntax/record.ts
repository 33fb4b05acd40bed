// Reads the members of a struct, class or union.
import { findOutside } from './brackets.js';
import type { Declaration, DeclarationParser } from './declaration.js';
import type { TypeParts } from './item.js';
import type { AliasTable } from './names.js';
import { signatureOf } from './signature.js';
import type { RecordHead } from './specifiers.js';
import { textAt, textsIn, type Range } from './tokens.js';

interface Member extends Range {
  isPublic: boolean;
  declaration?: Declaration;
}

function membersOf(parser: DeclarationParser, { key, body }: RecordHead): Member[] {
  const members: Member[] = [];
  if (!body || key === 'enum') return members;
  let isPublic = key !== 'class';
  for (let from = body.from; from < body.to;) {
    const text = textAt(parser.tokens, from);
    if (/^(public|private|protected)$/.test(text)) {
      isPublic = text === 'public';
      from += 2;
      continue;
    }
    const declaration = parser.parse({ from, to: body.to }, true);
    const to = declaration?.to ?? findOutside(parser.tokens, { from, to: body.to }, ';') + 1;
    members.push({ from, to, isPublic, declaration });
    from = to;
  }
  return members;
}

function holdsData({ specifiers: { keywords, record }, declarators }: Declaration): boolean {
  if (['static', 'typedef', 'friend'].some((word) => keywords.has(word))) return false;
  const isAnonymous = record?.body !== undefined && !record.name && record.key !== 'enum';
  return declarators.length ? !declarators[0]?.parameters : isAnonymous;
}

/** The tokens that decide a record's layout. Editing method bodies, plain methods or default values moves no field. */
function layoutOf(parser: DeclarationParser, head: RecordHead, aliasOf: AliasTable): string[] {
  const { tokens } = parser;
  const layout = textsIn(tokens, { from: head.keyIndex, to: head.body?.from ?? head.keyIndex });
  // An enumeration's values are its layout.
  if (head.key === 'enum' && head.body) return [...layout, ...textsIn(tokens, head.body)];
  const nested: { name: string; texts: string[] }[] = [];

  for (const { declaration, ...range } of membersOf(parser, head)) {
    const [first] = declaration?.declarators ?? [];
    const record = declaration?.specifiers.record;
    if (!declaration) {
      nested.push({ name: textAt(tokens, range.from + 1), texts: textsIn(tokens, range) });
    } else if (holdsData(declaration)) {
      layout.push(...textsIn(tokens, { from: range.from, to: declaration.specifiers.end }));
      for (const { from, to, initializer } of declaration.declarators) {
        layout.push(...textsIn(tokens, { from, to: initializer?.from ?? to }), ';');
      }
    } else if (first?.parameters) {
      if (declaration.specifiers.keywords.has('virtual'))
        layout.push('virtual', signatureOf(parser, declaration, first, aliasOf));
    } else {
      const texts = record?.body && record.key !== 'enum' ? layoutOf(parser, record, aliasOf) : textsIn(tokens, range);
      const names = [
        record?.name?.name,
        ...enumerators(parser, record),
        ...declaration.declarators.map(({ id }) => id?.name),
      ];
      nested.push(...names.map((name) => ({ name: name ?? '', texts })));
    }
  }

  // Nested types, aliases and constants count only where a field depends on them.
  for (const text of layout) {
    const index = nested.findIndex(({ name }) => name === text);
    if (index >= 0) layout.push(...(nested.splice(index, 1)[0]?.texts ?? []));
  }
  return layout;
}

export function enumerators({ tokens }: DeclarationParser, head: RecordHead | undefined): string[] {
  if (head?.key !== 'enum' || head.isScopedEnum || !head.body) return [];
  const names: string[] = [];
  const { to } = head.body;
  for (let { from } = head.body; from < to; from = findOutside(tokens, { from, to }, ',') + 1) {
    names.push(textAt(tokens, from));
  }
  return names;
}

function fieldsOf(parser: DeclarationParser, head: RecordHead): string[] {
  return membersOf(parser, head).flatMap(({ declaration, isPublic }) => {
    if (!isPublic || !declaration || declaration.body !== undefined || !holdsData(declaration)) return [];
    return declaration.declarators.flatMap((declarator) => {
      const isBitField = textsIn(parser.tokens, declarator).includes(':') && !declarator.initializer;
      return declarator.id && !isBitField ? [declarator.id.name] : [];
    });
  });
}

function nestedFields(parser: DeclarationParser, head: RecordHead): [string, string[]][] {
  return membersOf(parser, head).flatMap(({ declaration, isPublic, from }): [string, string[]][] => {
    const record = declaration?.specifiers.record;
    if (!isPublic || !record?.body || !record.name || textAt(parser.tokens, from) === 'template') return [];
    return [[record.name.name, fieldsOf(parser, record)]];
  });
}

function plainBases({ tokens }: DeclarationParser, { key, keyIndex, body }: RecordHead): string[] {
  const head = textsIn(tokens, { from: keyIndex, to: (body?.from ?? 0) - 1 }).join(' ');
  const list = head.split(' : ')[1] ?? '';
  if (list.includes('<')) return [];
  return list
    .split(' , ')
    .flatMap((base) => (key === 'class' ? /^public (\w+)$/ : /^(?:public )?(\w+)$/).exec(base)?.[1] ?? []);
}

export function describeRecord(parser: DeclarationParser, head: RecordHead, aliasOf: AliasTable): TypeParts {
  const undefinedMembers = new Set<string>();
  const visit = (record: RecordHead) => {
    for (const { declaration } of membersOf(parser, record)) {
      if (declaration?.specifiers.record?.body) visit(declaration.specifiers.record);
      if (!declaration || declaration.body !== undefined || holdsData(declaration)) continue;
      for (const declarator of declaration.declarators) {
        if (!declarator.initializer) undefinedMembers.add(signatureOf(parser, declaration, declarator, aliasOf));
      }
    }
  };
  visit(head);
  return {
    layout: layoutOf(parser, head, aliasOf),
    fields: fieldsOf(parser, head),
    nested: new Map(nestedFields(parser, head)),
    hasBases: head.hasBases,
    hasDeviceVirtuals: membersOf(parser, head).some(({ declaration }) =>
      ['virtual', '__device__'].every((word) => declaration?.specifiers.keywords.has(word)),
    ),
    plainBases: plainBases(parser, head),
    undefinedMembers,
  };
}
