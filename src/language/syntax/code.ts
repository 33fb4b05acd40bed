import { afterAngles, afterGroup, step } from './brackets.js';
import type { Edit, Span } from './cell.js';
import { DeclarationParser } from './declaration.js';
import type { Code, Context } from './item.js';
import { withNested } from './macros.js';
import { isIdentifier, type NameTable } from './names.js';
import { outline, type Mention, type Outline } from './outline.js';
import type { Preprocessed } from './preprocess.js';
import { textAt, type Range, type Token } from './tokens.js';

/** One item's tokens, before it is known what they are. */
export interface RawItem {
  tokens: readonly Token[];
  span: Span;
  edits: readonly Edit[];
  context: Context;
}

export interface Analysis {
  code: Code;
  parser: DeclarationParser;
  outline: Outline;
}

const namesOf = (mentions: readonly Mention[]) => new Set(mentions.map(({ name }) => name));

export function analyse(raw: RawItem, source: Preprocessed, kindOf: NameTable): Analysis {
  const { tokens, span } = raw;
  const within = (offset: number) => span.start <= offset && offset < span.end;
  const parser = new DeclarationParser(tokens, kindOf);
  const found = outline(parser, { from: 0, to: tokens.length });
  const bare = found.mentions.filter(({ qualifier }) => !qualifier);
  const alternatives = source.alternatives.filter((token) => within(token.start) && isIdentifier(token));
  const onlyBefore = (...followers: string[]) => {
    const others = namesOf(bare.filter(({ index }) => !followers.includes(textAt(tokens, index + 1))));
    return namesOf(bare.filter(({ name }) => !others.has(name) && !alternatives.some(({ text }) => text === name)));
  };

  const editable = found.bodies.filter(({ from, to }) => !tokens[from]?.fromMacro && !tokens[to - 1]?.fromMacro);
  const bodies = editable.map(({ from, to }) => {
    const [start, end] = [tokens[from]?.end ?? 0, tokens[to - 1]?.start ?? 0];
    const mentions = namesOf(bare.filter(({ index }) => from < index && index < to));
    for (const token of alternatives) if (start <= token.start && token.start < end) mentions.add(token.text);
    return { start, end, mentions };
  });
  const isOuter = (index: number) =>
    !editable.some(({ from, to }) => from < index && index < to) ||
    (textAt(tokens, index - 1) === '::' && !isIdentifier(tokens[index - 2]));

  const sizeofs = tokens.flatMap(({ text }, from) => (text === 'sizeof' ? { from, to: step(tokens, from + 1) } : []));
  const used = source.uses.filter(({ offset }) => within(offset)).map(({ macro }) => macro);
  const code: Code = {
    ...raw,
    // A macro that the item redefines partway must start with its first value.
    macros: withNested(used.reverse(), (name) => source.macros.get(name)),
    tested: new Set(source.tested.filter(({ offset }) => within(offset)).map(({ name }) => name)),
    mentions: new Set([...namesOf(bare), ...alternatives.map(({ text }) => text)]),
    qualified: namesOf(found.mentions.filter(({ qualifier }) => qualifier)),
    onlyLaunched: onlyBefore('<<<'),
    onlyCalled: onlyBefore('('),
    onlyPointedTo: onlyBefore('*', '&'),
    addressed: namesOf(found.mentions.filter(({ index }) => !isCalled(tokens, index))),
    evaluated: namesOf(bare.filter(({ index }) => !sizeofs.some(({ from, to }) => from < index && index < to))),
    deviceStatics: found.deviceStatics,
    unshared: found.statics.flatMap(({ declaration }) => {
      const keyword = tokens[declaration.specifiers.keywords.get('static') ?? -1];
      return keyword?.fromMacro ? keyword.start : [];
    }),
    bodies,
    outerNames: new Set(tokens.filter((token, i) => isIdentifier(token) && isOuter(i)).map(({ text }) => text)),
    hasLambda: found.lambdas.length > 0,
    inLambdas: namesOf(
      found.mentions.filter(({ index }) => found.lambdas.some(({ from, to }) => from < index && index < to)),
    ),
    captured: namesOf(found.lambdas.flatMap((lambda) => capturedBy(tokens, lambda, bare))),
    decltypes: bare.flatMap(({ name, index }) => {
      const [keyword, close] = [tokens[index - 2], tokens[index + 1]];
      const isPlain = keyword?.text === 'decltype' && close?.text === ')' && !keyword.fromMacro;
      return isPlain ? [{ name, start: keyword.start, end: close.end }] : [];
    }),
  };
  return { code, parser, outline: found };
}

function isCalled(tokens: readonly Token[], index: number): boolean {
  const next = (textAt(tokens, index + 1) === '<' && afterAngles(tokens, index + 1)) || index + 1;
  return ['(', '<<<'].includes(textAt(tokens, next));
}

function capturedBy(tokens: readonly Token[], lambda: Range, mentions: readonly Mention[]): Mention[] {
  const to = textAt(tokens, lambda.from + 1) === '=' ? lambda.to : afterGroup(tokens, lambda.from);
  return mentions.filter(({ index }) => lambda.from < index && index < to);
}
