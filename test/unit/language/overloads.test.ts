import { expect, test } from 'vitest';
import { define } from '../../../src/language/scope/define.js';
import { newerOverload } from '../../../src/language/scope/overloads.js';
import { Scope } from '../../../src/language/scope/scope.js';
import { cellSource } from '../../../src/language/syntax/cell.js';
import { parseCell } from '../../../src/language/syntax/parse.js';

test.each([
  ['void f(int *)', 'void f(const int *)', true],
  ['void f(int)', 'void f(size_t)', true],
  ['void f(float *, int)', 'template <class T> void f(T *, int)', true],
  ['void f(int)', 'void f(long, int = 0)', true],
  ['void f(Body &)', 'void f(const Body &)', true],
  ['void f(float *)', 'void f(void *)', true],
  ['void f(const int *)', 'void f(int *)', false],
  ['void f(float *)', 'void f(double *)', false],
  ['void f(int)', 'void f(int, int)', false],
  ['void f(int &)', 'void f(long &)', false],
  ['void f(float *)', 'template <int N> void f(const float *)', false],
  ['void f(int)', '__device__ void f(long)', false],
])('a call of `%s` also fits `%s`: %s', (older, newer, fits) => {
  const add = (scope: Scope, head: string) => define(scope, parseCell(cellSource(`${head} {}`), scope)).scope;
  const scope = [older, newer].reduce(add, Scope.empty);
  expect(newerOverload(scope, scope.state.entries[0])).toBe(fits ? scope.state.entries[1] : undefined);
});
