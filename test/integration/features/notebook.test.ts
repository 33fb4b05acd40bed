import { afterAll, expect, test } from 'vitest';
import { features } from '../../../src/app.js';
import { openNotebook } from '../../support/notebook.js';

const { run, attempt } = openNotebook(afterAll);
const badLaunch = '__global__ void nop() {}\nnop<<<1, 4096>>>();';

test('%flags reaches later cells, and keeps the old flags when nvcc refuses the new', async () => {
  await run('%flags -DANSWER=6 \'-DWORD="a b"\'', '%flags --add -DMORE=7');
  expect((await attempt('%flags --no-such-flag')).error?.evalue).toContain('--no-such-flag');
  expect((await run('#ifdef MORE\nprintf("%d %s", ANSWER * MORE, WORD);\n#endif')).stdout).toBe('42 a b');
  expect((await run('%flags --clear')).text).toContain('No flags');
});

test('%%expect shows the error that it names, and fails on another or on none', async () => {
  expect((await run(`%%expect cudaErrorInvalidValue|cudaErrorInvalidConfiguration\n${badLaunch}`)).text).toMatch(
    /As expected, cudaErrorInvalid\w+: cell \d+, line 3:/,
  );
  expect((await attempt(`%%expect SIGSEGV\n${badLaunch}`)).error?.ename).toMatch(/^cudaErrorInvalid/);
  expect((await attempt('%%expect CompileError\nint fine;')).error?.evalue).toContain('did not fail');
  expect((await attempt('%%expect\nint fine;')).error?.ename).toBe('UsageError');
});

test('%config turns the table off, and failed calls into warnings', async () => {
  const launch = '__global__ void idle() {}\nidle<<<1, 1>>>();';
  expect((await run(launch)).text).toContain('idle');
  expect((await run('%config timings=off errors = warn', launch)).text).toBe('');
  expect((await run(badLaunch)).text).toContain('cudaErrorInvalid');
  expect((await attempt('%config timings=on timing=off')).error?.evalue).toContain('Did you mean timings?');
  expect((await attempt('%config errors=maybe')).error?.evalue).toContain('fail or warn');
  expect((await run('%config')).text).toMatch(/timings +off/);
  await run('%config timings=on errors=fail');
});

test('%who gives values, and where each definition is', async () => {
  const { text, html } = await run(
    '#define SIDE 4\nstd::vector<float> xs(20, 0.1f); std::string tag = "<b>"; dim3 grid(2, 3);\n__global__ void fill(float *p) {}',
    '%who',
  );
  expect(text).toMatch(/xs +std::vector<float> +\[0\.1, .*20 in all\]/);
  expect(text).toMatch(/grid +dim3 +\[2, 3, 1\]/);
  expect(text).toMatch(/fill +kernel +__global__ void fill\(float \*p\) +cell \d+, line 3/);
  expect(text).toMatch(/SIDE +macro/);
  expect(html).toContain('tag');
  expect(html).not.toContain('<b>');
});

test('%help knows every magic that runs, and a slip gets the nearest', async () => {
  const { text } = await run('%help');
  const magics = features.flatMap((feature) => feature.magics ?? []);
  expect(magics.length).toBeGreaterThan(20);
  for (const { name, summary } of magics) {
    expect(text).toContain(summary);
    expect((await run(`%help ${name}`)).text).toContain(summary);
  }
  expect((await attempt('%%expcet X\n1')).error?.evalue).toContain('Did you mean %%expect?');
});

test('a name with a question mark is explained', async () => {
  await run('// Sets each element to one.\n__global__ void ones(int *p) {}');
  expect((await run('ones?')).text).toMatch(/ones\(int \*p\)[^]*Sets each element to one/);
  expect((await run('?%%tune')).text).toContain('--where');
  expect((await attempt('nothing?')).error?.ename).toBe('CompileError');
});
