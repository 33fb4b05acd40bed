import { afterGroup } from './brackets.js';
import type { Analysis } from './code.js';
import type { Declaration, Declarator } from './declaration.js';
import type { ArrayParts, VariableDeclaration } from './item.js';
import { textAt, textsIn } from './tokens.js';

export function describeVariable(analysis: Analysis, { specifiers, declarators }: Declaration): VariableDeclaration {
  const { code, outline } = analysis;
  const { tokens } = code;
  const namesIn = (list: readonly Declarator[]) =>
    list.flatMap(({ names }) => names.map((index) => textAt(tokens, index)));
  const isLambda = ({ initializer }: Declarator) =>
    outline.lambdas.some(({ from, to }) => from - 1 === initializer?.from && to === initializer.to);
  // A lambda is compiled again by each cell that uses it, and its statics with it.
  const statics = outline.statics.flatMap(({ declaration }) => tokens[declaration.from]?.start ?? []);
  return {
    ...code,
    unshared: declarators.every(isLambda) ? statics : [],
    isConst: specifiers.keywords.has('const'),
    array:
      declarators.length === 1 && !specifiers.keywords.has('static') ? arrayParts(analysis, declarators[0]) : undefined,
    kind: 'variable',
    names: namesIn(declarators),
    specifiersAt: tokens[specifiers.start]?.start ?? code.span.start,
    isStatic: specifiers.keywords.has('static'),
    references: new Set(namesIn(declarators.filter(({ isReference }) => isReference))),
    borrows: new Set(declarators.flatMap((declarator) => borrowedBy(analysis, declarator, isLambda(declarator)))),
    isBareLambda: declarators.every(isLambda),
    readsItself: declarators.filter((declarator) => readsItself(analysis, declarator)).map(({ id }) => id?.name ?? ''),
  };
}

function arrayParts({ code: { tokens, span } }: Analysis, declarator: Declarator | undefined): ArrayParts | undefined {
  const { id, bounds = [], initializer, to = 0 } = declarator ?? {};
  const startsZeroed = !initializer || /^=?\{0?\.?0?f?\}$/.test(textsIn(tokens, initializer).join(''));
  const brackets = bounds.flatMap((bound) => [tokens[bound.from - 1], tokens[bound.to]]);
  const isPlain = id && bounds[0]?.from === id.end + 1 && bounds.every((bound) => bound.from < bound.to);
  if (!isPlain || !startsZeroed || [tokens[id.index], ...brackets].some((token) => token?.fromMacro)) return undefined;
  return {
    declarator: { ...span, start: tokens[id.index]?.start ?? 0, end: tokens[to - 1]?.end ?? 0 },
    bounds: bounds.map(({ from, to }) => ({ ...span, start: tokens[from - 1]?.end ?? 0, end: tokens[to]?.start ?? 0 })),
  };
}

function borrowedBy(
  { code: { tokens }, outline }: Analysis,
  { isReference, initializer }: Declarator,
  isLambda: boolean,
): string[] {
  if (!initializer) return [];
  const mentions = outline.mentions.filter(({ index }) => initializer.from < index && index < initializer.to);
  if (isLambda) {
    const capturesAll = /^& [,\]]$/.test(
      textsIn(tokens, { from: initializer.from + 2, to: initializer.from + 4 }).join(' '),
    );
    const listEnd = afterGroup(tokens, initializer.from + 1);
    const byReference = (index: number) => capturesAll || (index < listEnd && textAt(tokens, index - 1) === '&');
    return mentions.filter(({ index }) => byReference(index)).map(({ name }) => name);
  }
  // `rows[i]` and `rows.at(i)` refer to rows, not to i.
  const isSubscript = (index: number) =>
    tokens.some(
      ({ text }, open) =>
        (text === '[' || textAt(tokens, open - 1) === 'at') && open < index && index < afterGroup(tokens, open),
    );
  return isReference ? mentions.filter(({ index }) => !isSubscript(index)).map(({ name }) => name) : [];
}

function readsItself({ code, outline }: Analysis, { id, initializer }: Declarator): boolean {
  if (!initializer || code.hasLambda) return false;
  return outline.mentions.some(({ name, index, qualifier }) => {
    const before = textsIn(code.tokens, { from: Math.max(initializer.from, index - 3), to: index });
    const onlyAsksAbout = before.includes('sizeof') || before.at(-1) === '&';
    return (
      name === id?.name &&
      qualifier === undefined &&
      initializer.from < index &&
      index < initializer.to &&
      !onlyAsksAbout
    );
  });
}
