import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitDeclarations } from '../../../src/toolchain/fast/declarations.js';
import { indexHeaders } from '../../../src/toolchain/fast/header-index.js';
import { Slicer } from '../../../src/toolchain/fast/slicer.js';
import { Tokens } from '../../../src/toolchain/fast/tokens.js';

const settings = { seed: 5, numRuns: 200 };

/** Ways to declare `name` in terms of `used`. */
const forms = [
  (name, used) => `struct ${name} { decltype(${used})* p; int f() { return '}'; } };`,
  (name, used) => `typedef ${used} ${name};`,
  (name, used) => `using ${name} = ${used};`,
  (name, used) => `template <class T = ${used}, int N = (1 > 2)> class ${name} : T {};`,
  (name, used) => `inline int ${name}(int a = 1) noexcept { return sizeof(${used}) + R"(};)"[0]; }`,
  (name, used) => `extern "C" __attribute__((const)) int ${name}(${used}*);`,
  (name, used) => `typedef void (*${name})(${used});`,
  (name, used) => `enum { ${name} = sizeof(${used}) };`,
  (name, used) => `constexpr int ${name}[] = {sizeof(${used}), 2};`,
];
const headers = fc.array(fc.tuple(fc.constantFrom(...forms), fc.nat()), { minLength: 1, maxLength: 12 }).map((list) =>
  list.map(([form, choice], index) => {
    const uses = (choice % (index + 1)) - 1;
    return { uses, text: form(`name${index}_`, uses < 0 ? 'int' : `name${uses}_`) };
  }),
);

function sliceOf(text: string, code: string): string {
  return new Slicer(indexHeaders(`# 1 "/usr/include/a.h" 3\n${text}\n`, () => false)).slice(new Tokens(code), false)
    .text;
}

test('headers are split into just the declarations that they were made of', () => {
  fc.assert(
    fc.property(headers, (list) => {
      const text = `namespace a { inline namespace b {\n${list.map((it) => it.text).join('\n')}\n} }`;
      const tokens = new Tokens(text);
      const found = splitDeclarations(tokens).declarations.map(({ from, to }) =>
        text.slice(tokens.start(from), tokens.end(to - 1)),
      );
      expect(found).toEqual(list.map((it) => it.text));
    }),
    settings,
  );
});

test('a slice holds what the code reaches, and nothing else', () => {
  fc.assert(
    fc.property(headers, fc.nat(), (list, choice) => {
      const root = choice % list.length;
      const reached = new Set();
      for (let index = root; index >= 0; index = list[index].uses) reached.add(index);
      const slice = sliceOf(`namespace lib {\n${list.map(({ text }) => text).join('\n')}\n}`, `lib::name${root}_`);
      expect(list.map(({ text }) => slice.includes(text))).toEqual(list.map((_, index) => reached.has(index)));
    }),
    settings,
  );
});

test('a namespace hides an outer one only from where it is opened', () => {
  const text = `namespace lib {
    namespace detail { struct Base {}; }
    namespace inner { struct Tag : detail::Base {}; namespace detail {} }
  }`;
  expect(sliceOf(text, 'lib::inner::Tag tag;')).toContain('struct Base');
});

test("a using-directive in a function's body leads to that namespace", () => {
  const text = `namespace lib {
    namespace placeholders { const int _2 = 2; }
    inline int f() { using namespace lib::placeholders; return _2; }
  }`;
  expect(sliceOf(text, 'lib::f()')).toContain('const int _2');
});
