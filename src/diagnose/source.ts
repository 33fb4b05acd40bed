// Reads names and expressions back from the user's lines. A miss only makes a message less specific.
import { splitItems } from '../language/signatures.js';
import { withoutComments } from '../language/syntax/lexer.js';
import type { Allocation, Launch, SourceLocation } from './process-state.js';

const longestStatement = 12;
const longestFunction = 200;

/** The lines from `first` to `last`, counted from the spot. */
function textAround(spot: SourceLocation, first: number, last: number): string {
  const lines = Array.from({ length: last - first + 1 }, (_, index) => spot.near(first + index)?.text ?? '');
  return withoutComments(lines.join('\n'));
}

/** What stands between the parenthesis that ends `opening` and its partner. */
function listAfter(text: string, opening: RegExp): string | undefined {
  const match = opening.exec(text);
  if (!match) return undefined;
  const start = match.index + match[0].length;
  for (let at = start, depth = 1; at < text.length; at++) {
    depth += Number(text[at] === '(') - Number(text[at] === ')');
    if (depth === 0) return text.slice(start, at).replace(/\s+/g, ' ');
  }
  return undefined;
}

/** A call must begin on the spot's own line, and be the only one there that fits. */
function argumentsAt(spot: SourceLocation | undefined, name: string, opening = `${name}\\s*\\(`): string[] {
  if (!spot || withoutComments(spot.text).match(new RegExp(name, 'g'))?.length !== 1) return [];
  return splitItems(listAfter(textAround(spot, 0, longestStatement), new RegExp(opening)) ?? '');
}

export function callArguments(spot: SourceLocation | undefined, call: string): string[] {
  return argumentsAt(spot, `\\b${call}\\b`);
}

export function launchArguments({ place, arguments: values }: Launch): string[] {
  const written = argumentsAt(place, '<<<', '>>>\\s*\\(');
  return written.length === values.length ? written : [];
}

export function parameterNames(
  { definition, arguments: values }: Pick<Launch, 'definition'> & { arguments: readonly unknown[] },
  kernel: string,
): string[] {
  if (!definition) return [];
  // A function's first instruction may be put on the line of its brace.
  const text = textAround(definition, -longestStatement, 0);
  const name = /\w+/.exec(kernel)?.[0] ?? '';
  const last = [...text.matchAll(new RegExp(`\\b${name}\\s*\\(`, 'g'))].at(-1);
  const whole = `${text.slice(last?.index ?? text.length)}\n${textAround(definition, 1, longestStatement)}`;
  const parameters = splitItems((last && listAfter(whole, /\(/)) ?? '', { types: true });
  const names = parameters.map((parameter) => /(\w+)\s*\)?\s*(\[[^\]]*\]\s*)*(=.*)?$/.exec(parameter)?.[1] ?? '');
  return names.length === values.length ? names : [];
}

/** `d` of `(void **)&d`. */
export function bareName(expression: string | undefined): string | undefined {
  const uncast = expression?.replace(/^\w+_cast<[^>]*>\s*\((.*)\)$/, '$1').replace(/^\([\w\s:]+\*[\s*]*\)\s*/, '');
  return /^\(?&?\s*\(?([A-Za-z_][\w.]*(?:->\w+|\[\w+\])*)\)?\)?$/.exec(uncast ?? '')?.[1];
}

/** The variable that an allocation was made for. */
export function allocatedName({ kind, origin, place }: Allocation): string | undefined {
  if (kind === 'symbol') return origin;
  const container = /\b(?:device|universal)_vector\s*<.*>\s*(\w+)/.exec(place?.text ?? '')?.[1];
  return bareName(callArguments(place, origin)[0] ?? callArguments(place, 'cudaMallocHost')[0]) ?? container;
}

export function mentions(text: string | undefined, name: string): boolean {
  return /^\w+$/.test(name) && new RegExp(`(?<![\\w.>])${name}\\b`).test(withoutComments(text ?? ''));
}

/** Whether the first line calls a function or lambda that is defined at or above the second. */
export function calls(caller: SourceLocation, callee: SourceLocation): boolean {
  const above = textAround(callee, -longestFunction, 0);
  const names = withoutComments(caller.text).match(/\b(?!(?:if|for|while|switch)\b)\w+(?=\s*(<[^;(]*>)?\s*\()/g) ?? [];
  return names.some((name) =>
    new RegExp(`\\b${name}\\s*(\\(([^;{()]|\\([^()]*\\))*\\)[\\w\\s]*\\{|=\\s*\\[)`).test(above),
  );
}
