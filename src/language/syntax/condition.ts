import type { Token } from './tokens.js';

const truth = (value: boolean) => (value ? 1n : 0n);
const shift = (count: bigint) => BigInt.asUintN(6, count);

/** Binary operators by rising precedence. Dividing by zero gives 0, since it may lie in an arm that is not taken. */
const levels: Record<string, (a: bigint, b: bigint) => bigint>[] = [
  { '||': (a, b) => truth(a !== 0n || b !== 0n) },
  { '&&': (a, b) => truth(a !== 0n && b !== 0n) },
  { '|': (a, b) => a | b },
  { '^': (a, b) => a ^ b },
  { '&': (a, b) => a & b },
  { '==': (a, b) => truth(a === b), '!=': (a, b) => truth(a !== b) },
  {
    '<': (a, b) => truth(a < b),
    '>': (a, b) => truth(a > b),
    '<=': (a, b) => truth(a <= b),
    '>=': (a, b) => truth(a >= b),
  },
  { '<<': (a, b) => a << shift(b), '>>': (a, b) => a >> shift(b) },
  { '+': (a, b) => a + b, '-': (a, b) => a - b },
  { '*': (a, b) => a * b, '/': (a, b) => (b ? a / b : 0n), '%': (a, b) => (b ? a % b : 0n) },
];

const prefixes = new Map<string, (a: bigint) => bigint>([
  ['!', (a) => truth(a === 0n)],
  ['~', (a) => ~a],
  ['-', (a) => -a],
  ['+', (a) => a],
]);

const spellings = new Map([
  ['and', '&&'],
  ['or', '||'],
  ['not', '!'],
]);

/** The value of an `#if` whose macros and `defined`s are already replaced; undefined if it is malformed. */
export function evaluateCondition(tokens: readonly Token[]): boolean | undefined {
  const texts: string[] = [];
  for (const { text } of tokens) {
    if (text === '>' && texts.at(-1) === '>') texts[texts.length - 1] = '>>';
    else texts.push(spellings.get(text) ?? text);
  }
  let position = 0;
  let malformed = false;
  const expect = (text: string) => (malformed ||= texts[position++] !== text);

  function conditional(): bigint {
    const test = binary(0);
    if (texts[position] !== '?') return test;
    position++;
    const yes = conditional();
    expect(':');
    const no = conditional();
    return test ? yes : no;
  }

  function binary(level: number): bigint {
    const operators = levels[level];
    if (!operators) return operand();
    let value = binary(level + 1);
    for (let text = texts[position] ?? ''; Object.hasOwn(operators, text); text = texts[position] ?? '') {
      position++;
      value = operators[text]?.(value, binary(level + 1)) ?? 0n;
    }
    return value;
  }

  function operand(): bigint {
    const text = texts[position++] ?? '';
    const prefix = prefixes.get(text);
    if (prefix) return prefix(operand());
    if (text === '(') {
      const value = conditional();
      expect(')');
      return value;
    }
    const value = literalValue(text);
    malformed ||= value === undefined;
    return value ?? 0n;
  }

  const value = conditional();
  return malformed || position !== texts.length ? undefined : value !== 0n;
}

function literalValue(text: string): bigint | undefined {
  if (/^[A-Za-z_]\w*$/.test(text)) return truth(text === 'true');
  if (/^'.'$/.test(text)) return BigInt(text.charCodeAt(1));
  const digits = text.replaceAll("'", '').replace(/[uUlL]+$/, '');
  if (/^0[0-7]+$/.test(digits)) return BigInt(`0o${digits}`);
  return /^(\d+|0x[\da-f]+|0b[01]+)$/i.test(digits) ? BigInt(digits) : undefined;
}
