import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMessages } from '../../../src/toolchain/messages.js';
import { parseResources } from '../../../src/toolchain/ptx-info.js';

const settings = { seed: 5, numRuns: 300 };
const parse = (output: string, failed = false) => parseMessages(output, { cwd: '/work', failed });

const words = [
  'expected',
  'a',
  '";"',
  'identifier',
  '"f(3)"',
  'error:',
  'note:',
  '"a.cu(7)"',
  'größe',
  '|',
  '^',
  "'std::pair<int, int>'",
];
const sentence = fc.array(fc.constantFrom(...words), { maxLength: 6 }).map((list) => ['bad', ...list].join(' '));
const message = fc.record({
  severity: fc.constantFrom('error', 'warning'),
  text: sentence,
  source: fc.record({
    file: fc.constantFrom('cell_1f', '/usr/include/c++/12/vector', '/home/a b/copy (2)/k.cuh', '/données/x.h'),
    line: fc.integer({ min: 1, max: 99_999 }),
  }),
  excerpt: fc.record({
    text: fc.constantFrom('int x = y;', 'puts("a.cu(1): error: no");', 'puts("a.cu:1:2: error: no");', 'a | b ^ c;'),
    caret: fc.nat(9),
  }),
});

const formats = {
  frontEnd: ({ severity, text, source, excerpt }) =>
    `${source.file}(${source.line}): ${severity}${severity === 'warning' ? ' #177-D' : ''}: ${text}\n` +
    `  ${excerpt.text}\n  ${' '.repeat(excerpt.caret)}^\n\n`,
  gcc: ({ severity, text, source, excerpt }) =>
    `${source.file}: In function 'int main()':\n${source.file}:${source.line}:3: ${severity}: ${text}\n` +
    `${String(source.line).padStart(5)} | ${excerpt.text}\n      | ${' '.repeat(excerpt.caret)}^~~\n`,
};

test("any mix of the front end's and gcc's messages is read back, each once", () => {
  const printed = fc.tuple(message, fc.constantFrom(...Object.values(formats)));
  fc.assert(
    fc.property(fc.uniqueArray(printed, { selector: ([{ source }]) => source.line }), (list) => {
      const output = list.map(([item, format]) => format(item)).join('');
      expect(parse(output + output)).toEqual(list.map(([item]) => ({ ...item, notes: [] })));
    }),
    settings,
  );
});

test('whatever a failed build printed, it yields an error', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('\n', ': ', '(1)', ':2:', 'warning', 'note', ' | ', '  ^', 'ld: '),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) =>
      parse(pieces.join(''), true).some(({ severity }) => severity === 'error'),
    ),
    settings,
  );
});

test("a template's error carries the lines that instantiated it", () => {
  const output = `/usr/include/a.h(10): error: no operator "+" matches these operands
            operand types are: S + S
    return a + b;
             ^
          detected during instantiation of "T sum(T, T) [with T=S]" at line 4 of cell_1

1 error detected in the compilation of "icuda_unit.cu".
`;
  expect(parse(output, true)).toMatchObject([
    {
      source: { file: '/usr/include/a.h', line: 10 },
      notes: [{ text: 'operand types are: S + S' }, { source: { file: 'cell_1', line: 4 } }],
    },
  ]);
});

test.for([
  ["nvcc fatal   : Unknown option '--fast'", "Unknown option '--fast'", undefined],
  [
    "ptxas error   : Entry function '_Z1kPi' uses too much shared data",
    "Entry function '_Z1kPi' uses too much shared data",
    undefined,
  ],
  [
    "/usr/bin/ld: /work/cell_2:3: undefined reference to `f()'",
    "undefined reference to `f()'",
    { file: 'cell_2', line: 3 },
  ],
  [
    './own.h:2:10: fatal error: no.h: No such file or directory',
    'no.h: No such file or directory',
    { file: '/work/own.h', line: 2 },
  ],
] as const)('%s', ([line, text, source]) => {
  expect(parse(`${line}\n`, true)).toEqual([{ severity: 'error', text, source, notes: [] }]);
});

test("a kernel's resources are not taken from the functions that it calls", () => {
  const output = `ptxas info    : Compiling entry function '_Z1kPi' for 'sm_80'
ptxas info    : Function properties for _Z1kPi
    16 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 24 registers, used 1 barriers, 1024 bytes smem, 360 bytes cmem[0]
ptxas info    : Function properties for _Z1fi
    99 bytes stack frame, 99 bytes spill stores, 99 bytes spill loads
`;
  expect(parseResources(output)).toEqual({
    _Z1kPi: { registers: 24, sharedBytes: 1024, stackBytes: 16, spillStoreBytes: 4, spillLoadBytes: 8 },
  });
});
