import { expect, test } from 'vitest';
import { missingSemicolon } from '../../../src/diagnose/missing-semicolon.js';
import { cellSource } from '../../../src/language/syntax/cell.js';

// A | marks where the semicolon belongs. The compiler's error is on the last line.
test.each([
  'int a = 1|\nint b;',
  'f(1)| // a comment\n\ng(2);',
  'struct S { int x; }|\nS s{1};',
  'void f() {\n  if (a)\n    b[0]++|\n  c();',
  'do { a(); } while (b)|\nc();',
  'unsigned\nint a = 1 2;',
  'if (a)\n  b c d;',
  'f(a,\n  b c);',
  'void f() {}\nint a b;',
  'int a = 1 +\n  b c;',
])('%j', (marked) => {
  const at = marked.indexOf('|');
  expect(missingSemicolon(cellSource(marked.replace('|', '')), marked.split('\n').length)).toBe(
    at < 0 ? undefined : at,
  );
});
