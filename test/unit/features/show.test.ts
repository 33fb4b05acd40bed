import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { tileCount, tileSizes, tilingOf } from '../../../src/features/show/tiling.js';
import { limitsFor } from '../../../src/features/show/tolerance.js';
import { enumeratorName, tidyType, typeName } from '../../../src/render/type-name.js';

it('puts each element in one tile, within the budget', () => {
  const shape = fc.array(fc.integer({ min: 1, max: 5000 }), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(shape, (sizes) => {
      const tiling = tilingOf(sizes, [12, 512, 512], 2000);
      expect(tileCount(tiling)).toBeLessThanOrEqual(2000);
      expect(tileSizes(tiling).reduce((a, b) => a + b)).toBe(sizes.reduce((a, b) => a * b));
    }),
    { seed: 1 },
  );
});

describe('type names', () => {
  it.each([
    ['const char* icuda::detail::typeOf() [with Value = long unsigned int]', 'unsigned long'],
    ['const char* icuda::detail::typeOf() [with Value = float [4]]', 'float [4]'],
    ['const char *icuda::detail::typeOf() [Value = (anonymous namespace)::P]', 'P'],
    ['f() [with Value = std::vector<std::__cxx11::basic_string<char> >]', 'std::vector<std::string>'],
  ])('reads %s', (signature, name) => {
    expect(typeName(signature)).toBe(name);
  });

  it('tells an enumerator from a cast', () => {
    const names = ['Colour::red', '(Colour)7'].map((value) => enumeratorName(`f() [with auto Enumerator = ${value}]`));
    expect(names).toEqual(['Colour::red', undefined]);
  });

  it('leaves out the allocator of vectors nested to any depth', () => {
    fc.assert(
      fc.property(
        fc.constantFrom('int', 'P*', 'std::pair<int, float>'),
        fc.integer({ min: 1, max: 4 }),
        (item, depth) => {
          let [spelled, written]: string[] = [item, item];
          for (let i = 0; i < depth; i++) {
            spelled = `std::vector<${spelled}, std::allocator<${spelled}${spelled.endsWith('>') ? ' ' : ''}> >`;
            written = `std::vector<${written}>`;
          }
          expect(tidyType(spelled)).toBe(written);
        },
      ),
      { seed: 1 },
    );
  });
});

describe('the default tolerance', () => {
  const [float, double] = [4, 8].map((bytes) => ({ family: 'float', bytes }) as const);

  it('is that of the coarser type, and none for integers', () => {
    const want = { min: 1, max: 2, finite: 2 };
    expect(limitsFor([double, float], want, [1, 2]).relative).toBe(3e-5);
    expect(limitsFor([{ family: 'int', bytes: 4 }], want, [1, 2])).toMatchObject({ relative: 0, absolute: 0 });
  });

  it('does not let one huge value excuse the rest', () => {
    expect(limitsFor([float], { min: -1, max: 1e30, finite: 3 }, [-1, 1, 1e30]).absolute).toBe(3e-5);
  });
});
