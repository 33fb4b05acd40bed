// Splits headers into their declarations at namespace scope. Brackets and semicolons are enough for that.
import { isName, operandWords, type Span, type Tokens } from './tokens.js';

/** One `namespace x { … }` or `extern "C" { … }`. Its span is its head, up to and including the brace. */
export interface Block extends Span {
  parent: Block | undefined;
  /** The namespaces that it opens: several for `a::b`, and none for a linkage. */
  names: string[];
  /** Whether its members belong to the enclosing namespace too. */
  isTransparent: boolean;
  /** The place of the closing brace. */
  close: number;
}

export interface Declaration extends Span {
  block: Block | undefined;
}

export function splitDeclarations(tokens: Tokens): { blocks: Block[]; declarations: Declaration[] } {
  const blocks: Block[] = [];
  const declarations: Declaration[] = [];
  let block: Block | undefined;
  for (let from = 0; from < tokens.length;) {
    const opened = readBlock(tokens, from, block);
    if (opened) {
      blocks.push((block = opened));
      from = opened.to;
    } else if (from === block?.close) {
      block = block.parent;
      from++;
    } else {
      const to = declarationEnd(tokens, from, block?.close ?? tokens.length);
      if (tokens.at(from) !== ';') declarations.push({ from, to, block });
      from = to;
    }
  }
  return { blocks, declarations };
}

function readBlock(tokens: Tokens, from: number, parent: Block | undefined): Block | undefined {
  const names: string[] = [];
  const isInline = tokens.at(from) === 'inline';
  let brace = isInline ? from + 1 : from;
  if (tokens.at(brace) === 'namespace') {
    for (brace = tokens.afterAttributes(brace + 1); /^(::|\w+)$/.test(tokens.at(brace));) {
      if (isName(tokens.at(brace))) names.push(tokens.at(brace));
      brace = tokens.afterAttributes(brace + 1);
    }
  } else if (tokens.at(from) === 'extern' && tokens.at(from + 1).startsWith('"')) brace += 2;
  else return undefined;
  if (tokens.at(brace) !== '{') return undefined;
  const isTransparent = isInline || names.length === 0;
  return { from, to: brace + 1, parent, names, isTransparent, close: tokens.after(brace) - 1 };
}

/** The members of the class whose body opens at `brace`. */
export function splitMembers(tokens: Tokens, brace: number): Span[] {
  const members: Span[] = [];
  const close = tokens.after(brace) - 1;
  for (let from = brace + 1; from < close;) {
    const isLabel = /^(public|private|protected)$/.test(tokens.at(from));
    const to = isLabel ? from + 2 : declarationEnd(tokens, from, close);
    if (!isLabel) members.push({ from, to });
    from = to;
  }
  return members;
}

/** A declaration ends at a semicolon, or with a function's body. */
function declarationEnd(tokens: Tokens, from: number, limit: number): number {
  // After `struct X { … }`, names may follow.
  let inClassHead = false;
  let requirement = -1;
  for (let place = from; place < limit; place = tokens.after(place)) {
    const word = tokens.at(place);
    if (word === ';') return place + 1;
    if (/^(struct|class|union|enum)$/.test(word)) inClassHead = tokens.at(from) !== 'template';
    else if (word === '(' && !operandWords.has(tokens.at(place - 1))) inClassHead = false;
    else if (word === 'requires' && /^(requires|&&|\|\||=)$/.test(tokens.at(place - 1))) {
      requirement = tokens.at(place + 1) === '(' ? tokens.after(place + 1) : place + 1;
    } else if (word === '{' && !inClassHead && place !== requirement && startsAnew(tokens, tokens.after(place))) {
      return tokens.after(place);
    }
  }
  return limit;
}

function startsAnew(tokens: Tokens, place: number): boolean {
  const word = tokens.at(tokens.afterAttributes(place));
  return word !== 'catch' && /^(\w|[}~]|::|$)/.test(word);
}
