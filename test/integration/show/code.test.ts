// The readers of PTX and SASS, on what the installed tools print.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { changes } from '../../../src/features/listing/listing.js';
import { ptxInstructions } from '../../../src/features/listing/ptx.js';
import { sassInstructions } from '../../../src/features/listing/sass.js';
import { findToolkit } from '../../../src/toolchain/find.js';
import { scratchFolder } from '../../support/scratch.js';

const cwd = scratchFolder();
const source = `#line 1 "cell_a"
__device__ __noinline__ float twice(float x) { return x + x; }
extern "C" __global__ void other(int* p) { *p = 1; }
extern "C" __global__ void work(float* y, float a) {
  if (a > 0) y[0] = twice(a);
  y[1] = __shfl_down_sync(~0u, a * threadIdx.x, 1);
}`;
const printed = { ptx: '', sass: '' };

beforeAll(async () => {
  const { nvcc, hostCompiler, tool } = await findToolkit();
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, encoding: 'utf8' });
  writeFileSync(join(cwd, 'a.cu'), source);
  run(nvcc, '-ccbin', hostCompiler, '-arch=sm_80', '-lineinfo', '-cubin', '--keep', 'a.cu');
  printed.ptx = readFileSync(join(cwd, 'a.ptx'), 'utf8');
  printed.sass = run(tool('nvdisasm') ?? 'nvdisasm', '--print-code', '--print-line-info-inline', 'a.cubin');
});

const readers = [
  { language: 'ptx', read: ptxInstructions, shuffle: /^shfl/, add: /^add\.f32/ },
  { language: 'sass', read: sassInstructions, shuffle: /^SHFL/, add: /^FADD/ },
] as const;

it.each(readers)(
  'traces $language to its lines, through inlined and called functions',
  ({ language, read, shuffle, add }) => {
    const instructions = read(printed[language], 'work');
    const lineOf = (pattern: RegExp) =>
      instructions.find(({ text }) => pattern.test(text))?.source.find(({ file }) => file === 'cell_a')?.line;
    expect([lineOf(shuffle), lineOf(add)]).toEqual([5, 1]);
    expect(instructions.filter(({ text, source }) => text === 'NOP' || source[0]?.line === 2)).toEqual([]);
  },
);

it.each(readers)('reads damaged $language without making up instructions', ({ language, read }) => {
  const text = printed[language];
  fc.assert(
    fc.property(fc.nat(text.length), fc.nat(300), (at, cut) => {
      const damaged = text.slice(0, at) + text.slice(at + cut);
      const instructions = read(damaged, 'work').filter(({ isLabel }) => !isLabel);
      expect(instructions.length).toBeLessThan(damaged.split(';').length);
    }),
    { seed: 1 },
  );
});

it('marks changed instructions, but not renumbered registers', () => {
  const lines = (...texts: string[]) => texts.map((text) => ({ text, isLabel: false, place: undefined }));
  const marked = changes(
    lines('ld.f32 %f1, [%rd1]', 'add.f32 %f2, %f1, %f1', 'st.f32 [%rd1], %f2'),
    lines('ld.f32 %f4, [%rd2]', 'mul.f32 %f5, %f4, %f4', 'st.f32 [%rd2], %f5'),
  );
  expect(marked.map(({ change }) => change)).toEqual([undefined, 'removed', 'added', undefined]);
});
