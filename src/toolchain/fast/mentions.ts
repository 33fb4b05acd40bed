// Finds what a piece of code may refer to. It errs toward too much, which only makes a slice larger.
import type { Namespaces } from './namespaces.js';
import { isName, type Span, type Tokens } from './tokens.js';

/** Triggers: the conditions, each a string, that become true while a slice is chosen and pull pieces into it. */
export const triggers = {
  /** Code mentions this member of a namespace. */
  named: (space: number, name: string) => `${space} ${name}`,
  /** Code calls this name unqualified, so its arguments may lead to any namespace. */
  called: (name: string) => `called ${name}`,
  /** A class of this name is in the slice, so values of it may exist. */
  exists: (name: string) => `exists ${name}`,
  /** Something of this namespace is in the slice. */
  active: (space: number) => `active ${space}`,
  /** The slice holds a kernel or a device variable. */
  deviceCode: 'device code',
};

const coroutineTypes = ['coroutine_traits', 'coroutine_handle'];

/** The members of `std` that the language itself looks up on meeting a word. */
const impliedBy = new Map([
  ['typeid', ['type_info', 'bad_typeid']],
  ['dynamic_cast', ['type_info', 'bad_cast']],
  ['<=>', ['strong_ordering', 'weak_ordering', 'partial_ordering']],
  ...['co_await', 'co_yield', 'co_return'].map((word): [string, string[]] => [word, coroutineTypes]),
]);

export interface Context {
  tokens: Tokens;
  namespaces: Namespaces;
  /** Where unqualified names are looked up, innermost first. */
  scopes: readonly number[];
  add: (trigger: string) => void;
  /** Whether the tokens come after all the headers, and are not the headers' own. */
  isAfterHeaders?: boolean;
}

export function addNamed(context: Pick<Context, 'namespaces' | 'add'>, spaces: readonly number[], name: string): void {
  for (const space of spaces)
    for (const visible of context.namespaces.visible(space)) context.add(triggers.named(visible, name));
}

/** Whether a token is one punctuation mark or digit, as half of all tokens are. */
const isNeverReference = (word: string) => word.length === 1 && word < 'A' && word !== '$';

export function findMentions(context: Context, { from, to }: Span): void {
  const { tokens, scopes } = context;
  for (let place = from; place < to; place++) {
    const word = tokens.at(place);
    if (isNeverReference(word)) continue;
    if (!isName(word) && word !== 'operator') {
      addImplied(context, place);
      continue;
    }
    if (impliedBy.has(word)) addImplied(context, place);
    const before = tokens.at(place - 1);
    const isMember =
      (before === '.' || before === '->') && tokens.at(place + 1) !== '::' && !isReturnType(tokens, place);
    if (isMember || (before === '::' && continuesName(tokens, place - 1))) continue;

    const parts = [word];
    // With a space before it, `::` may start a name or continue one, so both are tried.
    for (let next = place + 1; tokens.at(next) === '::' && /^\w/.test(tokens.at(next + 1)); next += 2) {
      if (tokens.at(next + 1) === 'template') next++;
      parts.push(tokens.at(next + 1));
    }
    if (before === '::') addPath(context, place, parts, [0]);
    else if (parts.length > 1) addPath(context, place, parts, scopes);
    else if (word !== 'operator') addUnqualified(context, place);
  }
}

function addPath(context: Context, place: number, parts: string[], scopes: readonly number[]): void {
  const from = context.isAfterHeaders ? Infinity : place;
  const { spaces, rest } = context.namespaces.follow({ parts, isGlobal: false, from }, scopes);
  if (rest[0]) addNamed(context, spaces, rest[0]);
}

function addUnqualified(context: Context, place: number): void {
  const { tokens, scopes, add } = context;
  const word = tokens.at(place);
  addNamed(context, scopes, word);
  if (tokens.at(place + 1) === '(' || tokens.at(place + 1) === '<') add(triggers.called(word));
  // The device compiler turns some built-in functions into calls of the library's.
  if (word.startsWith('__builtin_')) addNamed(context, [0], word.slice('__builtin_'.length));
}

function addImplied(context: Context, place: number): void {
  const { tokens, namespaces, add } = context;
  const word = tokens.at(place);
  const bindsNames = word === '[' && [1, 2].some((back) => tokens.at(place - back) === 'auto');
  const names = bindsNames ? ['tuple_size', 'tuple_element'] : impliedBy.get(word);
  for (const name of names ?? []) addNamed(context, namespaces.children([0], 'std'), name);
  if (bindsNames) add(triggers.called('get'));
  if (word === 'for' && isRangeFor(tokens, place + 1)) for (const name of ['begin', 'end']) add(triggers.called(name));
  const literal = tokens.literalOperator(place);
  if (literal && tokens.at(place - 1) !== 'operator') add(triggers.called(literal));
}

function isRangeFor(tokens: Tokens, open: number): boolean {
  return tokens.words.slice(open, tokens.after(open)).includes(':');
}

/** `->` also comes before a trailing return type, which follows the parameters and their qualifiers. */
function isReturnType(tokens: Tokens, place: number): boolean {
  const mayTrail = /^([)\]]|&&?|const|noexcept|mutable|constexpr|volatile)$/.test(tokens.at(place - 2));
  return tokens.at(place - 1) === '->' && mayTrail;
}

/** Whether a `::` continues a name, as in `std::vector`, so that what follows is handled already or is a member. */
function continuesName(tokens: Tokens, colons: number): boolean {
  const before = tokens.at(colons - 1);
  return (before === '>' || isName(before)) && tokens.isJoined(colons);
}
