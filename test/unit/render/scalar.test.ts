import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatNumber, formatRoughly, formatScalar, quote } from '../../../src/render/scalar.js';

const float = { family: 'float', bytes: 4 } as const;
const double = { family: 'float', bytes: 8 } as const;
const half = { family: 'float', bytes: 2 } as const;
const bfloat = { family: 'bfloat', bytes: 2 } as const;

it.each([
  [Math.fround(Math.fround(0.1) + Math.fround(0.2)), float, '0.3'],
  [0.1 + 0.2, double, '0.30000000000000004'],
  [Math.fround(1 / 3), float, '0.33333334'],
  [16777216, float, '16777216'],
  [Math.fround(1e-7), float, '1e-7'],
  [Math.fround(3.4028235e38), float, '3.4028235e+38'],
  [2 ** -149, float, '1e-45'],
  [0.0999755859375, half, '0.1'],
  [3.140625, bfloat, '3.14'],
  [-0, float, '-0'],
  [NaN, float, 'NaN'],
  [-Infinity, double, '-inf'],
])('writes %d of %j as %s', (value, type, text) => {
  expect(formatNumber(value, type)).toBe(text);
});

it('writes every float and double so that it reads back the same', () => {
  const finite = { noNaN: true, noDefaultInfinity: true };
  fc.assert(
    fc.property(fc.float(finite), fc.double(finite), (single, wide) => {
      expect(Math.fround(Number(formatNumber(single, float)))).toBe(single);
      expect(Number(formatNumber(wide, double))).toBe(wide);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it('rounds without turning digits of a whole number into zeros', () => {
  expect([1234567.8, 0.123456, 0].map((value) => formatRoughly(value, 3))).toEqual(['1234568', '0.123', '0']);
});

it('writes characters, pointers and strings as C++ does', () => {
  const chars = ['65', '10', '39', '-1'].map((text) => formatScalar({ family: 'char', bytes: 1, text }));
  expect(chars).toEqual(["'A'", "'\\n'", "'\\''", "'\\xff'"]);
  expect(['0', '255'].map((text) => formatScalar({ family: 'pointer', bytes: 8, text }))).toEqual(['nullptr', '0xff']);
  expect(quote('a "b"\\\n\x1b[0m é')).toBe('"a \\"b\\"\\\\\\n\\x1b[0m é"');
});
