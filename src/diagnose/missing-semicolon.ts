// Finds the line that lacks a semicolon. A compiler notices only on a later line, and blames that one.
import { closes, opens } from '../language/syntax/brackets.js';
import { type CellSource, lineOf } from '../language/syntax/cell.js';
import { isKeyword } from '../language/syntax/keywords.js';
import { type Token, tokenize } from '../language/syntax/tokens.js';

/** The offset at which a semicolon is missing, in the statement that reaches into `line` or just before it. */
export function missingSemicolon(cell: CellSource, line: number): number | undefined {
  const lineAt = ({ start }: Token) => lineOf({ cell, start });
  const tokens = tokenize(cell.text).filter((token) => token.kind !== 'directive' && lineAt(token) <= line);
  /** For each open bracket, the tokens of the statement so far, with each closed group as its closing bracket. */
  const levels: { bracket: string; statement: Token[] }[] = [{ bracket: '{', statement: [] }];
  let found: number | undefined;
  for (const [i, token] of tokens.entries()) {
    const [level, last] = [levels.at(-1), tokens[i - 1]];
    if (!level) return undefined;
    const startsLine = last && lineAt(last) < lineAt(token);
    if (startsLine && level.bracket === '{' && token.kind === 'name' && isComplete(level.statement)) found ??= last.end;

    if (opens(token.text)) levels.push({ bracket: token.text, statement: [] });
    else if (closes(token.text)) levels.pop();
    const statement = levels.at(-1)?.statement ?? [];
    if (!opens(token.text)) statement.push(token);
    if (token.text === ';' || (token.text === '}' && !needsSemicolon(statement))) {
      statement.length = 0;
      // The compiler got past a statement that ended on an earlier line.
      if (lineAt(token) < line) found = undefined;
    }
  }
  return found;
}

/** Whether the braces that end this statement are a type's body or an initialiser, and no block. */
function needsSemicolon(statement: readonly Token[]): boolean {
  const texts = statement.map(({ text }) => text);
  const isType = texts.some((text) => /^(struct|class|union|enum)$/.test(text)) && !texts.includes(')');
  const isInitializer =
    statement.at(-2)?.kind === 'name' && !texts.some((text) => /^(\)|namespace|else|do|try)$/.test(text));
  return (
    texts[0] === 'do' ||
    isType ||
    isInitializer ||
    (texts.includes('=') && !/^(template|if|for|while)$/.test(texts[0] ?? '') && !texts.includes('operator'))
  );
}

function isComplete(statement: readonly Token[]): boolean {
  const [last, before] = [statement.at(-1), statement.at(-2)];
  if (!last || statement.length < 2) return /^(break|continue|return)$/.test(last?.text ?? '');
  if (last.text === ')')
    return (
      !/^(if|for|while|switch|constexpr|__launch_bounds__|__attribute__|alignas)$/.test(before?.text ?? '') ||
      statement[0]?.text === 'do'
    );
  if (last.kind === 'punctuation') return /^(\]|\}|\+\+|--)$/.test(last.text);
  return !isKeyword(last.text) || /^(true|false|nullptr|this|break|continue)$/.test(last.text);
}
