import { afterGroup, findOutside, maxNesting, step } from './brackets.js';
import { isIdentifier } from './names.js';
import { textAt, type Token } from './tokens.js';

/** The index just past the statement that starts at `start`, or `limit` if it runs on that far. */
export function statementEnd(tokens: readonly Token[], start: number, limit: number): number {
  const text = (index: number) => (index < limit ? textAt(tokens, index) : '');
  let i = start;
  // The `if`s and `do`s that are still open, since an `else` or `while` may follow their bodies.
  const open: string[] = [];
  for (let depth = 0; ; depth++) {
    if (depth > maxNesting) throw new RangeError('statements nest too deeply');
    const word = text(i);
    if (['if', 'for', 'while', 'switch'].includes(word)) {
      if (word === 'if') open.push(word);
      i = step(tokens, text(i + 1) === 'constexpr' ? i + 2 : i + 1);
      continue;
    }
    if (word === 'do' || word === '_Pragma' || (isIdentifier(tokens[i]) && text(i + 1) === ':')) {
      if (word === 'do') open.push(word);
      i = word === 'do' ? i + 1 : step(tokens, i + 1);
      continue;
    }

    i = simpleStatementEnd(tokens, i, limit);
    let owner = open.pop();
    while (owner && !(owner === 'if' && text(i) === 'else')) {
      if (owner === 'do') i = findOutside(tokens, { from: i, to: limit }, ';') + 1;
      owner = open.pop();
    }
    if (!owner) return Math.min(i, limit);
    depth = open.length;
    i++;
  }
}

function simpleStatementEnd(tokens: readonly Token[], start: number, limit: number): number {
  if (textAt(tokens, start) === '{') return afterGroup(tokens, start);
  if (textAt(tokens, start) === 'try') {
    let i = step(tokens, start + 1);
    while (textAt(tokens, i) === 'catch') i = step(tokens, step(tokens, i + 1));
    return i;
  }
  // A header's loop macro: `FOR_EACH(x, xs) { … }`.
  if (isIdentifier(tokens[start]) && textAt(tokens, start + 1) === '(') {
    const after = afterGroup(tokens, start + 1);
    if (textAt(tokens, after) === '{') return afterGroup(tokens, after);
  }
  return findOutside(tokens, { from: start, to: limit }, ';') + 1;
}
