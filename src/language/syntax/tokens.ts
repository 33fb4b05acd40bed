import { Lexer, type TokenKind } from './lexer.js';

export interface Token {
  kind: Exclude<TokenKind, 'comment'>;
  text: string;
  /** Offsets in the cell. A token that came out of a macro has those of the macro's whole use. */
  start: number;
  end: number;
  fromMacro?: boolean;
  /** Written straight after the token before it. */
  glued?: boolean;
}

/** Token indices, `to` exclusive. */
export interface Range {
  from: number;
  to: number;
}

/** The tokens between two offsets, without comments. */
export function tokenize(text: string, from = 0, to = text.length): Token[] {
  const lexer = new Lexer(text.slice(0, to), from);
  const tokens: Token[] = [];
  for (let kind; (kind = lexer.next());) {
    const { start, end } = lexer;
    if (kind !== 'comment') tokens.push({ kind, text: lexer.token, start, end, glued: tokens.at(-1)?.end === start });
  }
  return tokens;
}

/** The token's text, or nothing past either end. */
export function textAt(tokens: readonly Token[], index: number): string {
  return tokens[index]?.text ?? '';
}

export function textsIn(tokens: readonly Token[], { from, to }: Range): string[] {
  return tokens.slice(from, to).map((token) => token.text);
}
