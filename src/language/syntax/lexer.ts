// The one C++ lexer. It reads cells and megabytes of preprocessed headers alike, so it allocates nothing for a token.

export type TokenKind = 'name' | 'number' | 'literal' | 'punctuation' | 'directive' | 'comment' | 'unterminated';

type Rule = readonly [kind: TokenKind | 'space', firstCharacter: RegExp, pattern: RegExp];

// The first rule that matches wins. `>` never joins a following `>`, since the pair may close two template argument lists.
const rules: readonly Rule[] = [
  ['space', /[\s\\]/, /(?:\s|\\\r?\n)+/y],
  ['comment', /\//, /\/\/(?:\\\r?\n|[^\n])*|\/\*[^]*?\*\//y],
  ['directive', /#/, /#(?:\\\r?\n|\/\*[^]*?\*\/|\/\/[^\n]*|"(?:\\.|[^"\\\n])*"|[^\n])*/y],
  ['literal', /[uULR]/, /(?:u8|[uUL])?R"([^\s()\\]{0,16})\([^]*?\)\1"\w*/y],
  ['unterminated', /[uULR/]/, /(?:\/\*|(?:u8|[uUL])?R"[^\s()\\]{0,16}\()[^]*/y],
  ['literal', /[uUL"']/, /(?:u8|[uUL])?(?:"[^"\\\n]*(?:\\\r?[^][^"\\\n]*)*"|'(?:\\[^]|[^'\\\n])+')(?:_\w*|sv?\b)?/y],
  ['number', /[.\d]/, /\.?\d(?:[eEpP][+-]|'\w|[\w.])*/y],
  ['name', /[a-zA-Z_$]/, /[\p{ID_Start}_$][\p{ID_Continue}$]*/uy],
  ['punctuation', /[^]/, /<<<|<=>|<<=|\.\.\.|->\*?|\.\*|::|##|<<|&&|\|\||\+\+|--|[-+*/%&|^!=<>]=|[^]/uy],
];

/** The rules worth trying at each ASCII character. */
const rulesAt = Array.from({ length: 128 }, (_, code) =>
  rules.filter(([, first]) => first.test(String.fromCharCode(code))),
);

/** A cursor over C++ text. Never fails: what is not C++ comes out as punctuation, for nvcc to complain about. */
export class Lexer {
  /** The offsets of the token that `next` last found. */
  start: number;
  end: number;
  private atLineStart: boolean;

  /** A directive is one token, comments and all, unless `entersDirectives` is set. */
  constructor(
    private readonly text: string,
    start = 0,
    private readonly entersDirectives = false,
  ) {
    this.start = this.end = start;
    this.atLineStart = /^[ \t]*$/.test(text.slice(start && text.lastIndexOf('\n', start - 1) + 1, start));
  }

  /** Moves to the next token or comment, and gives its kind. Undefined at the end of the text. */
  next(): TokenKind | undefined {
    while (this.end < this.text.length) {
      this.start = this.end++;
      const code = this.text.charCodeAt(this.start);
      if (code === 32) continue;
      const kind = this.match(rulesAt[code] ?? rules);
      if (kind !== 'space' && kind !== 'comment') this.atLineStart = false;
      else this.atLineStart ||= code === 10 || /(?<!\\\r?)\n/.test(this.token);
      if (kind !== 'space') return kind;
    }
    return undefined;
  }

  get token(): string {
    return this.text.slice(this.start, this.end);
  }

  private match(candidates: readonly Rule[]): Rule[0] {
    for (const { 0: kind, 2: pattern } of candidates) {
      if (kind === 'directive' && (!this.atLineStart || this.entersDirectives)) continue;
      pattern.lastIndex = this.start;
      if (!pattern.test(this.text)) continue;
      this.end = pattern.lastIndex;
      return kind;
    }
    return 'punctuation';
  }
}

/** The text with a space in place of each comment, and of each token of the further kinds, in directives too. */
export function withoutComments(text: string, ...further: TokenKind[]): string {
  const lexer = new Lexer(text, 0, true);
  let result = '';
  let offset = 0;
  for (let kind; (kind = lexer.next());) {
    if (kind !== 'comment' && !further.includes(kind)) continue;
    result += `${text.slice(offset, lexer.start)} `;
    offset = lexer.end;
  }
  return result + text.slice(offset);
}
