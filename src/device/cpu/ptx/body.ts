// Parses a PTX function's body into statements and operands.
import { UnsupportedPtx } from './types.js';

export type Operand =
  /** A register, variable, label or function, perhaps as `!name` or `name+4`. */
  | { kind: 'name'; name: string; negated: boolean; offset: number }
  | { kind: 'number'; text: string }
  /** `{a, b}`, `[a, b]`, `(a, b)` and `a|b`. */
  | { kind: 'vector' | 'address' | 'list' | 'pair'; items: Operand[] };

export type Statement =
  | { kind: 'scope'; statements: Statement[] }
  | { kind: 'label'; name: string }
  | { kind: 'location'; text: string }
  /** Begins with a dot. */
  | { kind: 'directive'; text: string }
  | { kind: 'instruction'; guard: string | undefined; mnemonic: string; operands: string };

export function parseBody(body: string): Statement[] {
  const token =
    /[\s;]*(?:([{}])|\.loc\s(.*)|([\w$%]+)\s*:(?!:)|(\.[^;]*);|(?:@\s*(!?\s*[\w$%]+)\s+)?([\w.:]+)([^;]*);)/y;
  const parseScope = (): Statement[] => {
    const statements: Statement[] = [];
    for (let match; (match = token.exec(body)) && match[1] !== '}';) {
      const [, brace, location, label, directive, guard, mnemonic = '', operands = ''] = match;
      if (brace) statements.push({ kind: 'scope', statements: parseScope() });
      else if (location) statements.push({ kind: 'location', text: location });
      else if (label) statements.push({ kind: 'label', name: label });
      else if (directive) statements.push({ kind: 'directive', text: directive });
      else statements.push({ kind: 'instruction', guard, mnemonic, operands });
    }
    return statements;
  };
  body += '}';
  const statements = parseScope();
  if (token.lastIndex !== body.length) throw new UnsupportedPtx('PTX that cannot be parsed');
  return statements;
}

const brackets: Record<string, ['vector' | 'address' | 'list', string] | undefined> = {
  '{': ['vector', '}'],
  '[': ['address', ']'],
  '(': ['list', ')'],
};

export function parseOperands(text: string): Operand[] {
  const tokens = text.match(/\d+\.\d*(?:e[-+]?\d+)?|[\w$%.]+|\S/gi) ?? [];
  let next = 0;
  const accept = (token: string) => tokens[next] === token && ++next > 0;

  const parseOffset = () => {
    let offset = 0;
    while (tokens[next] === '+' || tokens[next] === '-') {
      accept('+');
      offset += (accept('-') ? -1 : 1) * Number(tokens[next++]);
    }
    if (!Number.isInteger(offset)) throw new UnsupportedPtx();
    return offset;
  };

  const parseOne = (): Operand => {
    const group = brackets[tokens[next] ?? ''];
    if (group) {
      next++;
      return { kind: group[0], items: parseUntil(group[1]) };
    }
    const negated = accept('!');
    const sign = accept('-') ? '-' : '';
    const word = tokens[next++] ?? '';
    if (/^\d/.test(word)) return { kind: 'number', text: sign + word };
    if (sign) throw new UnsupportedPtx();
    return { kind: 'name', name: word, negated, offset: parseOffset() };
  };

  const parseUntil = (close: string | undefined): Operand[] => {
    const items: Operand[] = [];
    while (tokens[next] !== close) {
      if (items.length > 0 && !accept(',')) throw new UnsupportedPtx();
      const item = parseOne();
      items.push(accept('|') ? { kind: 'pair', items: [item, parseOne()] } : item);
    }
    next++;
    return items;
  };

  return parseUntil(undefined);
}
