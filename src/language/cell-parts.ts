// Cuts a cell into magics, shell lines and the code between them.
import { type Token, tokenize } from './syntax/tokens.js';

export type CellPart =
  /** `name` has its sign. The other fields are those of a MagicCall; a line magic's `body` and `code` are empty. */
  | { kind: 'magic'; name: string; line: string; body: string; code: string }
  | { kind: 'shell'; command: string }
  /** After as many blank lines as stood before it. */
  | { kind: 'code'; code: string };

/** Undoes what editors and web pages do to text. Every line keeps its number. */
export function normalize(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/^[\ufeff\u200b]+/gm, '')
    .replace(/[\u00a0\u2007\u202f]/g, ' ');
}

const directive = new RegExp(
  [
    /#(?:define|undef|ifdef|ifndef|endif|pragma|error|warning)\b/,
    /#(?:include\b(?!\s+[a-z])|(?:el)?if\b(?!\s+(?!defined|not\b)[a-z]+\s+[a-zA-Z])|else\b(?!\s+[a-z])|line\s+\d)/,
    // With a space it is more often prose, as in `# define the kernel`.
    /#\s+(?:include\s*[<"]|(?:define|undef|ifn?def)\s+(?:[A-Z_]\w*|\w+(?:\(|\s+\W|\s+\d|\s*$))|pragma\s|endif\b)/,
    /#\s+(?:else\s*(?:$|\/)|(?:el)?if\s*(?:[\d(!_A-Z]|defined\b))/,
  ]
    .map(({ source }) => `^\\s*${source}`)
    .join('|'),
);

/** Whether a line is a comment as Python and the shell write them, and no preprocessor directive. */
export function isHashComment(line: string): boolean {
  return /^\s*#/.test(line) && !directive.test(line);
}

const cellMagic = /^((?:\s|#[^\n]*\n|\/\/[^\n]*\n|\/\*(?:(?!\*\/)[^])*\*\/)*)%%[ \t]*([A-Za-z_][\w.+-]*)([^\n]*)\n?/;
const lineMagic = /^\s*(%%?)[ \t]*([A-Za-z_][\w.+-]*)(.*)$/s;
const shellLine = /^\s*!(?!=)!?(.*)$/s;

/** `text` has been normalized. A cell of nothing but blanks and `#` comments has no parts. */
export function cellParts(text: string): CellPart[] {
  const lines = text.split('\n');
  const [head, before = '', name, line = ''] = cellMagic.exec(text) ?? [];
  if (head !== undefined) return [bodyPart(`%%${name}`, line, lines, before.split('\n').length)];

  const parts: CellPart[] = [];
  let pending: string[] = [];
  const flush = (end: number) => {
    const isCode = pending.some((one) => one.trim() !== '' && !isHashComment(one));
    if (isCode) parts.push({ kind: 'code', code: '\n'.repeat(end - pending.length) + withoutComments(pending) });
    pending = [];
  };
  for (let index = 0; index < lines.length; index++) {
    let current = lines[index] ?? '';
    if (!(lineMagic.test(current) || shellLine.test(current)) || !isBetweenStatements(withoutComments(pending))) {
      pending.push(current);
      continue;
    }
    flush(index);
    while (current.endsWith('\\') && index + 1 < lines.length) current = `${current.slice(0, -1)} ${lines[++index]}`;
    const [, sign, magic, rest = ''] = lineMagic.exec(current) ?? [];
    if (sign === '%%') return [...parts, bodyPart(`%%${magic}`, rest, lines, index + 1)];
    if (sign) parts.push({ kind: 'magic', name: `%${magic}`, line: rest.trim(), body: '', code: '' });
    else parts.push({ kind: 'shell', command: shellLine.exec(current)?.[1]?.trim() ?? '' });
  }
  flush(lines.length);
  return parts;
}

/** Code from a magic's line, after as many blank lines as stand above it in the cell. */
export function inItsPlace(line: string, cell: { code: string }): string {
  return cell.code.slice(0, Math.max(0, cell.code.indexOf(line))).replace(/[^\n]/g, '') + line;
}

function bodyPart(name: string, line: string, lines: readonly string[], start: number): CellPart {
  const body = lines.slice(start).join('\n');
  return { kind: 'magic', name, line: line.trim(), body, code: '\n'.repeat(start) + body };
}

/** Blanks the `#` comments above and below the code. One inside it may belong to a raw string or a macro. */
function withoutComments(lines: readonly string[]): string {
  const isCode = (line: string) => line.trim() !== '' && !isHashComment(line);
  const [first, last] = [lines.findIndex(isCode), lines.findLastIndex(isCode)];
  const continues = lines[last]?.endsWith('\\');
  return lines.map((line, index) => (index < first || (index > last && !continues) ? '' : line)).join('\n');
}

/** Elsewhere a line that starts with `!` or `%` goes on with an expression. */
function isBetweenStatements(code: string): boolean {
  if (code.endsWith('\\')) return false;
  const tokens = tokenize(code).filter(({ kind }) => kind !== 'directive');
  const count = (brackets: string) => tokens.filter((token) => isPunctuation(token, brackets)).length;
  const last = tokens.at(-1);
  return last === undefined || (isPunctuation(last, ';}') && count('([{') <= count(')]}'));
}

function isPunctuation({ kind, text }: Token, among: string): boolean {
  return kind === 'punctuation' && text.length === 1 && among.includes(text);
}
