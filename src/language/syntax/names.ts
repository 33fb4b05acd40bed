import { afterAngles } from './brackets.js';
import { isKeyword } from './keywords.js';
import { textAt, type Range, type Token } from './tokens.js';

/** What the notebook has declared a name to be. C++ cannot be read without it: `a * b;`, `T v(n);`. */
export type NameKind = 'type' | 'variable' | 'constant' | 'function' | 'constexpr-function';

export type NameTable = (name: string) => NameKind | undefined;

/** What a type alias stands for, if the name is one. */
export type AliasTable = (name: string) => readonly string[] | undefined;

export interface NameContext {
  kindOf: NameTable;
  aliasOf: AliasTable;
  /** Whether one of the user's headers declares this variable `extern`, and so needs it to be a plain global. */
  isExtern(name: string): boolean;
  /** In a program, variables are plain globals. */
  isProgram: boolean;
}

/** Such as `std::vector<int>::iterator`, `S::~S` or `operator+`. */
export interface QualifiedName {
  qualifiers: string[];
  name: string;
  /** The index of the last part's first token. */
  index: number;
  /** The last part's template arguments, with their angle brackets. */
  arguments?: Range;
  end: number;
}

export function isIdentifier(token: Token | undefined): boolean {
  return token?.kind === 'name' && !isKeyword(token.text);
}

export function parseQualifiedName(tokens: readonly Token[], start: number): QualifiedName | undefined {
  const qualifiers: string[] = [];
  for (let i = textAt(tokens, start) === '::' ? start + 1 : start; ;) {
    if (qualifiers.length && textAt(tokens, i) === 'template') i++;
    const index = i;
    if (textAt(tokens, i) === 'operator') return { qualifiers, index, ...parseOperator(tokens, i) };
    if (textAt(tokens, i) === '~') i++;
    if (!isIdentifier(tokens[i])) return undefined;

    const name = (i > index ? '~' : '') + textAt(tokens, i++);
    const close = textAt(tokens, i) === '<' ? afterAngles(tokens, i) : undefined;
    const end = close ?? i;
    if (textAt(tokens, end) !== '::' || textAt(tokens, end + 1) === '*') {
      return { qualifiers, name, index, end, arguments: close ? { from: i, to: close } : undefined };
    }
    qualifiers.push(name);
    i = end + 1;
  }
}

function parseOperator(tokens: readonly Token[], start: number): { name: string; end: number } {
  let name = 'operator';
  let end = start + 1;
  do name += ` ${textAt(tokens, end++)}`;
  while (end < tokens.length && textAt(tokens, end) !== '(');
  return { name, end };
}
