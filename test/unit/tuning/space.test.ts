import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../../src/base/failure.js';
import { parseParameters, Space } from '../../../src/features/tuning/space.js';

const seeded = { seed: 7, numRuns: 300 };

test.for([
  ['A=64,128,256', '64|128|256'],
  ['A = 64, 128 ,256,', '64|128|256'],
  ['A=[1, 2]', '1|2'],
  ['A=8..64*2', '8|16|32|64'],
  ['A=32..100+32', '32|64|96'],
  ['A=-1..1,1,8', '-1|0|1|8'],
  ['A=1<<10,0.5f,true', '1<<10|0.5f|true'],
  ['A=unsigned int,Tile<8, 4>,ns::fast', 'unsigned int|Tile<8, 4>|ns::fast'],
])('%s', ([text, values]) => {
  expect(parseParameters(text)).toEqual([{ name: 'A', values: values.split('|') }]);
});

test.for([
  ['', /at least one parameter/],
  ['BLOCK', /cannot read "BLOCK"/],
  ['A=', /A has no values/],
  ['A=1 A=2', /A twice/],
  ['A=64 128', /"64 128" is not a value/],
  ['A=1;abort()', /is not a value/],
  ['A=0..64*2', /never gets from 0 to 64/],
  ['A=8..1', /never gets/],
  ['A=1..8+0', /never gets/],
  ['A=Tile<8', /brackets/],
  ['A=1..999999999999', /more than 10,000 values/],
  ['A=1..1000 B=1..1000 C=1,2', /2,000,000 combinations, and the limit is 1,000,000/],
])('refuses %j', ([text, message]) => {
  expect(() => new Space(parseParameters(text))).toThrow(message);
});

test('any text gives parameters or a UsageError', () => {
  const piece = fc.constantFrom('A', 'b', '=', '1', '64', ',', '..', '*', '+', '-', ' ', '<', '>', '(', ')', '"', '\n');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      try {
        for (const { values } of parseParameters(`N=${pieces.join('')}`)) expect(values.join()).toMatch(/^[^\n"=]+$/);
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        expect(error.name).toBe('UsageError');
      }
    }),
    seeded,
  );
});

test('lists are read back, and every point is one variant', () => {
  const lists = fc.array(fc.uniqueArray(fc.integer().map(String), { minLength: 1, maxLength: 5 }), {
    minLength: 1,
    maxLength: 4,
  });
  fc.assert(
    fc.property(lists, fc.nat(), (all, some) => {
      const space = new Space(parseParameters(all.map((values, i) => `P${i}=${values}`).join(' ')));
      expect(space.parameters.map(({ values }) => values)).toEqual(all);
      expect(space.pointOf(space.variantAt(some % space.size))).toBe(some % space.size);
    }),
    seeded,
  );
});
