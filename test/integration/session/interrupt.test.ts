import { expect, test } from 'vitest';
import { openNotebook } from '../../support/notebook.js';

const interruptAt = /started/;
const setUp = `__global__ void tick(long *n) { ++*n; }
  long before = 0, after = 0, *d; cudaMalloc(&d, 8); cudaMemset(d, 0, 8);
  void step(long *p, long &a, long &b) { if (++a == 3) puts("started"); tick<<<1, 1>>>(p); cudaDeviceSynchronize(); b++; }`;
const report = 'long n; cudaMemcpy(&n, d, 8, cudaMemcpyDeviceToHost); printf("%ld %ld %ld", before, n, after);';

test('by default an interrupt undoes the cell, and names the setting', async () => {
  const { run, attempt } = openNotebook();
  await run(setUp);
  expect((await attempt('for (;;) step(d, before, after);', { interruptAt })).text).toContain('%config interrupt=keep');
  expect((await run(report)).stdout).toBe('0 0 0');
});

test.for([
  'for (;;) step(d, before, after);',
  'while (true) { step(d, before, after); }',
  'do step(d, before, after); while (1);',
])('interrupt=keep stops between two steps of %s', async (loop) => {
  const { run, attempt } = openNotebook();
  await run('%config interrupt=keep', setUp);
  const { error } = await attempt(`int early = 1;\n${loop}\nint late = 2;`, { interruptAt });
  expect(error?.evalue).toBe(
    'cell 3, line 2: the cell was interrupted between two steps of this loop, and keeps its work',
  );
  expect((await run(report)).stdout).toMatch(/^([1-9]\d*) \1 \1$/);
  expect((await run('early')).value).toBe('1');
  expect((await attempt('late')).error?.ename).toBe('CompileError');
});

test('a loop inside a function stops before a CUDA call, and a replay stops at the same one', async () => {
  const { run, attempt } = openNotebook();
  await run(
    '%config interrupt=keep snapshots=off',
    setUp,
    'void all(long *p, long &a, long &b) { for (;;) step(p, a, b); }',
  );
  const { text } = await attempt('all(d, before, after);', { interruptAt });
  expect(text).toMatch(/interrupted before (this launch|cudaDeviceSynchronize), and keeps its work/);
  const { stdout } = await run(report);
  expect(stdout).toMatch(/^[1-9]/);
  await attempt('abort();');
  expect((await run(report)).stdout).toBe(stdout);
});

test('a kernel that will not end is undone all the same', async () => {
  const { run, attempt } = openNotebook();
  await run('%config interrupt=keep', setUp, '__global__ void spin(volatile long *p) { while (!*p) {} }');
  const endless = 'before = 9; spin<<<1, 1>>>(d); cudaDeviceSynchronize();';
  // It must have compiled and launched by then, on a busy machine too.
  const signal = AbortSignal.timeout(15_000);
  expect((await attempt(endless, { signal })).text).toMatch(/This cell was undone[^]*could not be kept/);
  expect((await run(report)).stdout).toBe('0 0 0');
});
