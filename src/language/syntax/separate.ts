// Splits a declaration of several names, such as `const int R = 3, C = 4;`, so that each can be redefined alone.
import { digest, type Edit } from './cell.js';
import type { RawItem } from './code.js';
import type { Declaration, Declarator } from './declaration.js';
import type { NameContext } from './names.js';
import { textsIn, type Range, type Token } from './tokens.js';

const makesDefinition = /^(const|constexpr|extern|thread_local|__device__|__constant__|__managed__)$/;

/** Returns one item for each name where the text can be cut, and otherwise the item unchanged. */
export function separate(raw: RawItem, declaration: Declaration, { kindOf, isExtern }: NameContext): RawItem[] {
  const { specifiers, declarators } = declaration;
  const { keywords, record } = specifiers;
  const [first, last] = [declarators[0], declarators.at(-1)];
  if (!first || !last || keywords.has('typedef') || keywords.has('template')) return [raw];

  if (record?.body) {
    const whole = { from: record.keyIndex, to: record.body.to + 1 };
    const name = record.name?.name ?? `icuda_unnamed_${digest(...textsIn(raw.tokens, whole))}`;
    const naming = { from: record.body.from - 1, to: record.body.from - 1, text: record.name ? '' : name };
    const type = replace(raw, [{ from: 0, to: whole.from }, naming, { from: whole.to, to: last.to }]);
    // `struct probe {…} probe;` needs the keyword, since the variable hides the type.
    const variables = replace(raw, [{ ...whole, text: `${record.key} ${name}` }]);
    return type && variables ? [type, variables] : [raw];
  }

  const isDefinition = [...keywords.keys()].some((word) => makesDefinition.test(word));
  const isOfAnotherKind = ({ id, parameters, bounds }: Declarator) =>
    Boolean(parameters) ||
    isExtern(id?.name ?? '') ||
    bounds.some((bound) => textsIn(raw.tokens, bound).some((text) => /^(variable|function)$/.test(kindOf(text) ?? '')));
  const { namespaces, header } = raw.context;
  const isWanted = isDefinition || namespaces.length || header || declarators.some(isOfAnotherKind);
  if (declarators.length === 1 || !isWanted) return [raw];
  const parts = declarators.flatMap(
    ({ from, to }) =>
      replace(raw, [
        { from: first.from, to: from },
        { from: to, to: last.to },
      ]) ?? [],
  );
  return parts.length === declarators.length ? parts : [raw];
}

/** Replaces ranges of tokens. Undefined if a cut would fall inside a macro's use. */
function replace(raw: RawItem, cuts: readonly (Range & { text?: string })[]): RawItem | undefined {
  const { tokens } = raw;
  const kept: Token[] = [];
  const edits: Edit[] = [...raw.edits];
  let next = 0;
  for (const { from, to, text = '' } of cuts) {
    if (from === to && !text) continue;
    const [start, end] = [tokens[from]?.start, tokens[to]?.start];
    if (start === undefined || end === undefined) return undefined;
    if ((tokens[from - 1]?.end ?? 0) > start || (tokens[to - 1]?.end ?? 0) > end) return undefined;
    kept.push(
      ...tokens.slice(next, from),
      ...(text.match(/\w+/g) ?? []).map((word) => ({ kind: 'name' as const, text: word, start, end })),
    );
    edits.push({ start, end, text: ` ${text} ` });
    next = to;
  }
  return { ...raw, tokens: [...kept, ...tokens.slice(next)], edits };
}
