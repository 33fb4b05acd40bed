import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withAutomagics } from '../../../src/features/python/automagic.js';
import { replaceContent } from '../../../src/features/shell/colab.js';
import { expandEnvironment } from '../../../src/features/shell/expand.js';
import { isPython } from '../../../src/features/python/language.js';
import { MarkedStreams } from '../../../src/features/python/marked-streams.js';
import { quote } from 'shlex';
import { splitWords } from '../../../src/base/shell-words.js';
import { pipelines } from '../../../src/features/shell/pipelines.js';
import { cellParts, normalize } from '../../../src/language/cell-parts.js';
import { readdirSync, readFileSync } from 'node:fs';
import { packagePath } from '../../../src/base/paths.js';

const seeded = { seed: 8, numRuns: 300 };
const soup = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((all) => all.join(''));

describe('the parts of a cell', () => {
  const kinds = (text) => cellParts(normalize(text)).map((part) => part.name ?? part.command ?? part.code);

  test.each([
    ['# set up\n!pip list\n\n%load_ext x\n  ! ls -l', ['pip list', '%load_ext', 'ls -l']],
    ['#if you have a GPU\n!a\n# define the sizes\n#include the rest\n!b', ['a', 'b']],
    ['# !nvcc a.cu\n', []],
    ['!nvcc a.cu \\\n  -o a', ['nvcc a.cu    -o a']],
    ['% cd x', ['%cd']],
    ['%flags -O3\nint x;\n!ls\nx', ['%flags', '\nint x;', 'ls', '\n\n\nx']],
    ['#define N 4\n%who', ['#define N 4', '%who']],
    ['bool b = c &&\n  !d;', ['bool b = c &&\n  !d;']],
    ['int r = a\n  % b;', ['int r = a\n  % b;']],
    ['if (a) { f();\n!b || g(); }', ['if (a) { f();\n!b || g(); }']],
    ['auto s = R"(\n!ls\n%%x\n)";', ['auto s = R"(\n!ls\n%%x\n)";']],
    ['/*\n!ls\n*/', ['/*\n!ls\n*/']],
  ])('%j', (text, want) => expect(kinds(text)).toEqual(want));

  test.each(['', '\n\n', '\ufeff', '#@title Add\r\n', '// a\n/* b\n c */\n ', '\u00a0\n'])(
    'a cell magic may follow %j',
    (before) => {
      const blanks = '\n'.repeat(before.split('\n').length);
      expect(cellParts(normalize(`${before}%%cuda\u00a0-t\r\n!x;\r\ny`))).toEqual([
        { kind: 'magic', name: '%%cuda', line: '-t', body: '!x;\ny', code: `${blanks}!x;\ny` },
      ]);
    },
  );

  test('every line of code keeps its number', () => {
    const cells = soup('\n', '\n', '!a', '%b', '%%c', '# d', 'e;', '{', '}', '"', '/*', '*/', '\\', ' ', '#if 1');
    fc.assert(
      fc.property(cells, (text) => {
        for (const { code = '' } of cellParts(text)) {
          code.split('\n').forEach((line, i) => expect(['', text.split('\n')[i]]).toContain(line));
        }
      }),
      seeded,
    );
  });

  test.each([
    ['cd /content/x', '%cd /content/x'],
    ['cd ..', '%cd ..'],
    ['# first\npip install a\nls', '# first\n%pip install a\n%ls'],
    ['cd = 3', 'cd = 3'],
    ['cd z;', 'cd z;'],
    ['cat + 1', 'cat + 1'],
    ['int a;\nls', 'int a;\nls'],
  ])('a bare magic: %j', (text, want) => expect(withAutomagics(text, (name) => name === 'cat')).toBe(want));
});

describe('Python or C++', () => {
  const defined = {
    cpp: (name) => ['v', 'n', 'both', 'f'].includes(name),
    python: (name) => ['np', 'xs', 'both'].includes(name),
  };

  test.each([
    'import os',
    '# include numpy first\nimport numpy',
    '#define sizes\nfrom a.b import c',
    "print('hello')",
    'print(n)',
    'xs',
    'xs[0] // 2',
    'np.zeros(n)',
    'np.seed(1);',
    'size = 1024',
    'a, b = 1, 2',
    'd = {"a": 1}',
    'for i, (a, b) in pairs: f(a)',
    'if xs:  # when set\n  !ls',
    '!ls\nwith open("a") as g:\n  pass',
    'code = """\nint main() { return 0; }\n"""',
    'class A:\n  pass',
    'gpu = !nvidia-smi -L',
    '@decorator\ndef g(): pass',
    'len(v)',
    'import os\nprint "a syntax error"',
  ])('Python: %j', (code) => expect(isPython(code, defined)).toBe(true));

  test.each([
    'v',
    'both',
    'n = 5',
    'unknown',
    'unknown = 5;',
    '1 + 2',
    'f(3)',
    'max(1, 2)',
    "'a'",
    'v[0] = xs;',
    '#define N 5',
    '#include <vector>\nxs',
    'int xs = 1;',
    'std::vector<int>{1}',
    'cudaDeviceSynchronize()',
    'printf("import os")',
    '/*\nimport os\n*/ f();',
    '// def g():\nxs',
    'for (auto in : v) f(in);',
    'class A : public B {};',
    'k<<<1, 1>>>(xs)',
    'auto s = R"(\nimport os\n)";',
    'n = !n;',
  ])('C++: %j', (code) => expect(isPython(code, defined)).toBe(false));

  test('no C++ cell of the acceptance cases is taken for Python', () => {
    const folder = packagePath('test/cases');
    const files = readdirSync(folder, { recursive: true }).filter((name) => /(?:\.cu|state-.*\.cells)$/.test(name));
    expect(files.length).toBeGreaterThan(50);
    for (const name of files) {
      const text = readFileSync(`${folder}/${name}`, 'utf8');
      const known = { cpp: (word) => text.includes(word), python: () => false };
      const cells = text.split(/^\/\/ %%\n/m).filter((cell) => !cell.startsWith('%%'));
      expect(
        cells.filter((cell) => isPython(cell, known)),
        name,
      ).toEqual([]);
    }
  });

  test('a leading #include settles any text', () => {
    const rest = soup('import a', '\n', '"', "'''", '(', ')', 'x', ' ', ';', '#', '\\', '!');
    fc.assert(
      fc.property(
        rest,
        (text) => typeof isPython(text, defined) === 'boolean' && !isPython(`#include <a>\n${text}`, defined),
      ),
      seeded,
    );
  });
});

describe('shell text', () => {
  const commands = (script) =>
    pipelines(script).map((one) => one.commands.map((words) => words.map(({ text }) => text).join(' ')));

  test('is cut into pipelines', () => {
    expect(commands('a "b; c" 2>/dev/null | d && e $(f; g) # h\nif i; then j; fi')).toEqual([
      ['a b; c', 'd'],
      ['e $(f; g)'],
      ['i'],
      ['j'],
      ['fi'],
    ]);
    expect(commands("cat <<'END' > x\nrm y\nEND\nz")).toEqual([['cat'], ['z']]);
  });

  test('gives back the words that were quoted', () => {
    fc.assert(
      fc.property(fc.array(fc.string(), { minLength: 1 }), (words) => {
        const line = words.map(quote).join(' ');
        expect(splitWords(line)).toEqual(words);
        expect(pipelines(`x ${line}`)[0].commands[0].map(({ text }) => text)).toEqual(['x', ...words]);
      }),
      seeded,
    );
  });

  test('has pipelines in order, whatever it holds', () => {
    fc.assert(
      fc.property(soup('a', ' ', '\n', ';', '|', '&', '"', "'", '<<', '>', '$(', ')', '\\', '#'), (script) => {
        const offsets = pipelines(script).flatMap(({ start, end }) => [start, end]);
        expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
      }),
      seeded,
    );
  });

  test("has only Colab's own /content replaced", () => {
    expect(replaceContent('nvcc -I/content "/content/a.cu" -o=/content/a /content', '/n$&')).toBe(
      'nvcc -I/n$& "/n$&/a.cu" -o=/n$&/a /n$&',
    );
    const others = 'https://a.org/content/x ./content /contents a/content /content.txt';
    expect(replaceContent(others, '/n')).toBe(others);
  });

  test('expands the variables that are set', () => {
    expect(expandEnvironment("$A/${A}x '$A' $B $constructor", { A: '1' })).toBe("1/1x '$A' $B $constructor");
  });
});

test("Python's messages keep their place among its output, however the pipes cut it", () => {
  fc.assert(
    fc.property(fc.infiniteStream(fc.tuple(fc.nat(2), fc.integer({ min: 1, max: 4 }))), (moves) => {
      const seen = [{ stdout: '', stderr: '' }];
      const streams = new MarkedStreams(
        '\0mark',
        (name, text) => (seen.at(-1)[name] += text),
        () => seen.push({ stdout: '', stderr: '' }),
      );
      const left = ['a\0m\0markb\0markc', '\0markd\0mark', '12'];
      for (const [pipe, size] of moves) {
        if (left.every((text) => text === '')) break;
        const piece = left[pipe].slice(0, size);
        left[pipe] = left[pipe].slice(size);
        if (pipe < 2) streams.addText(pipe ? 'stderr' : 'stdout', piece);
        else for (const message of piece) streams.addMessage(message);
      }
      expect(seen).toEqual([
        { stdout: 'a\0m', stderr: '' },
        { stdout: 'b', stderr: 'd' },
        { stdout: 'c', stderr: '' },
      ]);
    }),
    seeded,
  );
});

test.each([
  ['errno = 0', false],
  ['puts(path.c_str());', false],
  ['class Derived :\n    public Base {\n};', false],
  ['while (n) // until it is done:\n  n--;', false],
  ['tag = \'RIFF\';\nprintf("%d", tag);', false],
  ['class Model:\n    size = 3', true],
  ['plt.plot(path);', true],
  ["name = 'ab'", true],
  ['show(path);', true],
])('with path, plt and show defined in Python, %j is Python: %s', (code, expected) => {
  expect(isPython(code, { cpp: () => false, python: (name) => ['path', 'plt', 'show'].includes(name) })).toBe(expected);
});
