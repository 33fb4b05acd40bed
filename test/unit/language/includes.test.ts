import { expect, test } from 'vitest';
import { includesIn } from '../../../src/language/syntax/includes.js';
import { withoutComments } from '../../../src/language/syntax/lexer.js';

const cases: Record<string, [code: string, headers: string[]]> = {
  'both forms, however spaced': ['#include <a.h>\n  #  include"my b.h"\n#include<c/d>', ['<a.h>', '"my b.h"', '<c/d>']],
  'commented out': ['// #include <a>\n/*\n#include <b>\n*/\n#include <c>', ['<c>']],
  'among comments': ['/* x */ # /* y */ include /* z */ <a> // <b>\n#include <c> /*\n#include <d> */', ['<a>', '<c>']],
  'in a raw string': ['auto s = R"x(\n#include <a>\n)"\n#include <b>\n)x";\n#include <c>', ['<c>']],
  'after a literal that looks like a comment': ['auto s = "/*"; char c = \'"\';\n#include <a>\n/* */', ['<a>']],
  'over continuation lines': ['#include \\\n  <a>\n#inc\\\nlude <b\\\n.h>', ['<a>', '<b.h>']],
  'on the continuation of another line': ['// x \\\n#include <a>\n#define X \\\n#include <b>', []],
  'with CRLF': ['#include <a>\r\n#include \\\r\n"b"\r\n// \\\r\n#include <c>\r\n', ['<a>', '"b"']],
  'in the middle of a line': ['int x; #include <a>', []],
  'in every branch': ['#if 0\n#include <a>\n#else\n#include <b>\n#endif', ['<a>', '<b>']],
  'with names that C++ would lex otherwise': ['#include <a//b.h>\n#include "c\\"', ['<a//b.h>', '"c\\"']],
  'beside other directives': ['#include_next <a>\n#if __has_include(<b>)\n#include\n#include NAME', ['NAME']],
};

test.for(Object.keys(cases))('#include lines: %s', (name) => {
  const [code, headers] = cases[name];
  expect(includesIn(code).map(({ header }) => header)).toEqual(headers);
});

test('an include has its name and place, and tells whether anything is amiss', () => {
  const code = 'int x;\n #include "a.h" // why\r\n#include <b> junk\n#include NAME';
  expect(includesIn(code).map((it) => [it.name, code.slice(it.start, it.end).trimEnd(), it.isWellFormed])).toEqual([
    ['a.h', '#include "a.h" // why', true],
    ['b', '#include <b> junk', false],
    ['NAME', '#include NAME', false],
  ]);
});

test('comments are taken out of code and directives, and literals only on request', () => {
  const code = '#define A "//" // one\nf(\'"\', /* two */ R"(/*)");';
  expect(withoutComments(code)).toBe('#define A "//"  \nf(\'"\',   R"(/*)");');
  expect(withoutComments(code, 'literal')).toBe('#define A    \nf( ,    );');
});
