// Explains a host stack overflow, and looks for the array that caused it.
import type { Place } from '../base/failure.js';
import { formatBytes } from '../render/units.js';
import { sizeOfType } from '../language/signatures.js';
import type { Diagnosis, SourceLocation } from './process-state.js';
import { withoutComments } from '../language/syntax/lexer.js';
import { diagnosis, size } from './wording.js';

const maxFunctionLines = 2000;
const declaration =
  /^\s*(?:\{\s*)?(?!return\b|else\b|delete\b|static\b|extern\b)((?:\w+\s+)*[\w:]+)\s+((?:[^;()]|\([^;()]*\))*\[[^;]*)/;

/** The lines from `start` downwards (1) or upwards (-1), as far as the cell goes. */
function linesFrom(start: SourceLocation, step: 1 | -1): Place[] {
  const lines: Place[] = [];
  let line: Place | undefined = start;
  while (line && lines.length < maxFunctionLines) {
    lines.push(line);
    line = start.near(lines.length * step);
  }
  return lines;
}

/** The value of a product of numbers and named constants. */
function evaluate(expression: string, text: string, depth = 0): number | undefined {
  const [shifted = '', shift] = expression.replace(/[()]/g, '').split('<<');
  const factors = shifted.split('*').map((factor) => {
    const word = factor.trim();
    if (/^\d+[ul]*$/i.test(word)) return parseInt(word);
    if (!/^\w+$/.test(word) || depth > 4) return NaN;
    const [, macro, constant] = new RegExp(`#define\\s+${word}\\s+(.+)|\\b${word}\\s*=\\s*([^,;]+)`).exec(text) ?? [];
    return evaluate(macro ?? constant ?? '', text, depth + 1) ?? NaN;
  });
  const value = factors.reduce((product, factor) => product * factor, shift ? 2 ** Number(shift) : 1);
  return Number.isNaN(value) ? undefined : value;
}

/** The largest array in the function that contains or begins at `location`. One of unknown size counts as large. */
function largestArray(location: SourceLocation) {
  const [before, after] = [linesFrom(location, -1), linesFrom(location, 1)];
  const text = withoutComments([...before.toReversed(), ...after].map((line) => line.text).join('\n'));
  const end = after.findIndex((line) => line.text.startsWith('}'));
  const start = before.findIndex((line) => /^[^\s#]/.test(line.text));
  const body = [...before.slice(1, start + 1), ...after.slice(0, end < 0 ? undefined : end + 1)];
  const arrays = body.flatMap((place) => {
    const [, type = '', declarators = ''] =
      declaration.exec(withoutComments(place.text).replace(/^.*\)\s*\{/, '')) ?? [];
    return [...declarators.matchAll(/(?:^|,)\s*(\w+)\s*((?:\[[^\]]+\]\s*)+)/g)].map(([, name = '', lengths = '']) => {
      const product = lengths.trim().replace(/\]\s*\[/g, '*');
      const count = evaluate(product.slice(1, -1), text);
      const unit = sizeOfType(type);
      return { place, name, bytes: count && unit && count * unit, weight: count ? count * (unit ?? 8) : 1 << 20 };
    });
  });
  return arrays.filter(({ weight }) => weight >= 1 << 18).toSorted((a, b) => b.weight - a.weight)[0];
}

export function explainStackOverflow(
  place: SourceLocation | undefined,
  limit: number,
  isRecursion: boolean,
  frameBytes?: number,
): Diagnosis {
  const stack = `the stack has ${formatBytes(limit)}`;
  if (isRecursion) {
    const advice = 'Check that the recursion ends, or use a loop.';
    return diagnosis('SIGSEGV', place, `host stack overflow: the recursion went too deep, and ${stack}`, advice);
  }
  const array = place && largestArray(place);
  const measured = frameBytes && `about ${formatBytes(frameBytes)}`;
  const amount = array?.bytes ? size(array.bytes) : measured;
  const culprit = array
    ? `the local array ${array.name} ${amount ? `takes ${amount}` : 'is too large'}`
    : `this function's local variables ${amount ? `take ${amount}` : 'are too large'}`;
  const alone = array?.bytes && array.bytes < limit ? ' in all' : '';
  const advice = 'Keep large arrays off the stack: use std::vector or malloc, or make them static.';
  return diagnosis('SIGSEGV', array?.place ?? place, `host stack overflow: ${culprit}, and ${stack}${alone}`, advice);
}
