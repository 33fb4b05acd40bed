import { expect, test } from 'vitest';
import { withFunctionIds } from '../../../src/toolchain/sharing/function-pointers.js';
import { withoutUnitHash } from '../../../src/toolchain/sharing/symbols.js';
import { deviceVariablesIn, withAddressTable } from '../../../src/toolchain/sharing/variables.js';

const module = (body: string) => `.address_size 64
.global .align 4 .b8 low[16] = {1};
.const .align 4 .f32 gain;
.global .align 1 .b8 $str[2] = {10};
.visible .entry k()
{
${body}
}`;
const rewritten = (body: string) => withAddressTable(module(body), deviceVariablesIn(module(body), ['low', 'gain']));

test("only the user's variables are shared", () => {
  expect(deviceVariablesIn(module(''), ['low', 'gain'])).toEqual([
    { symbol: 'low', space: 'global', bytes: 16 },
    { symbol: 'gain', space: 'constant', bytes: 4 },
  ]);
});

test('an operand that names a global variable comes from the table, and a constant stays', () => {
  const text = rewritten('\tld.global.u32 %r1, [low+8];\n\tmov.u64 %rd1, low+4;\n\tld.const.f32 %f1, [gain];');
  expect(text).toContain('ld.const.u64 %icuda_home0, [icuda_homes+0];\n\tld.global.u32 %r1, [%icuda_home0+8];');
  expect(text).toContain('add.s64 %icuda_home1, %icuda_home1, 4;\n\tmov.u64 %rd1, %icuda_home1;');
  expect(text).toContain('[gain]');
});

test("inline assembly's own register is not taken for the variable of its name", () => {
  const assembly = '\t// begin inline asm\n\t{.reg .f16 low,high;\n  mov.b32 {low,high},%r1;}\n\t// end inline asm';
  expect(rewritten(`${assembly}\n\tst.global.u32 [low], %r1;`)).toMatch(/mov\.b32 \{low,high\}[^]*\[%icuda_home0\]/);
});

test('a static function has the same id in every unit', () => {
  const idIn = (name: string) =>
    /= (\d+);/.exec(
      withFunctionIds(`.address_size 64\n.global .align 8 .u64 p = ${name};\n.func ${name}()\n{\n}`),
    )?.[1];
  expect(withoutUnitHash('_ZN13_INTERNAL_abc14_GLOBAL__N__ab1fEv')).toBe('_ZN1fEv');
  expect(idIn('_ZN13_INTERNAL_abc1fEv')).toMatch(/^\d+$/);
  expect(idIn('_ZN13_INTERNAL_abc1fEv')).toBe(idIn('_ZN20_INTERNAL_icuda_unit1fEv'));
  expect(idIn('_ZN13_INTERNAL_abc1fEv')).not.toBe(idIn('_ZN13_INTERNAL_abc1gEv'));
});
