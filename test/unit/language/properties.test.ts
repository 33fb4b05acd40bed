import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planFragment } from '../../../src/language/emit/unit.js';
import { Scope } from '../../../src/language/scope/scope.js';
import { cellSource, SourceError } from '../../../src/language/syntax/cell.js';
import { completeness } from '../../../src/language/syntax/completeness.js';
import { plainlyDefinesMain } from '../../../src/language/syntax/main.js';
import { parseCell } from '../../../src/language/syntax/parse.js';
import { tokenize } from '../../../src/language/syntax/tokens.js';
import { packagePath } from '../../../src/base/paths.js';

const programs = readdirSync(packagePath('test/cases/programs')).map((name) =>
  readFileSync(packagePath('test/cases/programs', name), 'utf8'),
);
const parse = (text: string) => parseCell(cellSource(text), Scope.empty);

/** Planning may refuse a cell, but only with a message for the user. */
function plansOrRefuses(text: string): boolean {
  try {
    completeness(text);
    return planFragment(Scope.empty, parse(text), []).text.length > 0;
  } catch (error) {
    if (error instanceof SourceError) return true;
    throw error;
  }
}

test('tokens are the text itself, in order', () => {
  expect(tokenize('a ("b") // c').map(({ text }) => text)).toEqual(['a', '(', '"b"', ')']);
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'ab1 \n\\"\'/*#R()<>é') }), (text) =>
      tokenize(text).every(
        (token, i, all) => token.text === text.slice(token.start, token.end) && token.start >= (all[i - 1]?.end ?? 0),
      ),
    ),
    { seed: 1, numRuns: 500 },
  );
});

test('any jumble of C++ is planned or refused', () => {
  const words = `int auto x f T struct template namespace using typedef operator const static __global__ if else for
    ( ) { } [ ] < > <<< >>> :: ; , = * & 1 "s" \n#define \n#if \n#endif \n#else \n`.split(/ +/);
  const jumble = fc.array(fc.constantFrom(...words), { maxLength: 25, size: 'max' });
  fc.assert(
    fc.property(jumble, (parts) => plansOrRefuses(parts.join(' '))),
    { seed: 2, numRuns: 2000 },
  );
});

test('a real program with any stretch cut out is planned or refused', () => {
  fc.assert(
    fc.property(fc.constantFrom(...programs), fc.nat(3000), fc.nat(60), (text, at, length) =>
      plansOrRefuses(text.slice(0, at % text.length) + text.slice((at % text.length) + length)),
    ),
    { seed: 3, numRuns: 200 },
  );
});

test('both ways of finding main agree on real programs', () => {
  for (const text of programs) expect([plainlyDefinesMain(text), parse(text).isProgram]).toEqual([true, true]);
});

test.each([
  ['brackets', `int x = ${'('.repeat(100_000)}1${')'.repeat(100_000)};`],
  ['blocks', `${'{'.repeat(100_000)}${'}'.repeat(100_000)}`],
  ['ifs', `${'if (1) '.repeat(100_000)};`],
  ['macros that double', `${Array.from({ length: 40 }, (_, i) => `#define M${i} M${i + 1} M${i + 1}\n`).join('')}M0`],
])('absurdly nested %s are refused, not followed', (_, text) => {
  expect(() => planFragment(Scope.empty, parse(text), [])).toThrow(SourceError);
});
