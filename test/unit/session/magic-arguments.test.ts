import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../../src/base/failure.js';
import { splitWords } from '../../../src/base/shell-words.js';
import { parseArguments } from '../../../src/session/magic-arguments.js';

const magic = {
  name: '%try',
  flags: [
    { name: 'args', short: 'a', value: 'TEXT', help: '' },
    { name: 'timeit', short: 't', help: '' },
  ],
};
const seeded = { seed: 9 };

test('any words survive quoting', () => {
  const quotings = [(word) => `'${word.replaceAll("'", "'\\''")}'`, (word) => `"${word.replace(/["\\$`]/g, '\\$&')}"`];
  fc.assert(
    fc.property(fc.array(fc.string()), fc.constantFrom(...quotings), (words, quote) => {
      expect(splitWords(words.map(quote).join('  '))).toEqual(words);
    }),
    seeded,
  );
});

test('any line is read, or refused as misuse', () => {
  const line = fc.string({ unit: fc.constantFrom(...' -=\'"\\#at', 'args', 'timeit') });
  fc.assert(
    fc.property(line, (text) => {
      try {
        return Array.isArray(parseArguments(text, magic).operands);
      } catch (error) {
        return error instanceof Failure && error.name === 'UsageError';
      }
    }),
    seeded,
  );
});

test('a value may begin with a dash, and flags may be joined or repeated', () => {
  const parsed = parseArguments('-ta -O3 --args=x -ay -5 -- --timeit # not this', magic);
  expect([parsed.has('timeit'), parsed.values('args'), parsed.operands]).toEqual([
    true,
    ['-O3', 'x', 'y'],
    ['-5', '--timeit'],
  ]);
});

test.each([
  ['--timit', 'Did you mean --timeit?'],
  ['--args', 'needs a value'],
  ['--timeit=1', 'takes no value'],
  ['"open', 'never closed'],
])('%s is refused with the cause', (line, cause) => {
  expect(() => parseArguments(line, magic)).toThrow(cause);
});
