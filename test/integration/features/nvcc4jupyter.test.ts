import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openNotebook } from '../../support/notebook.js';

test('a group is built with the shared one and with the defaults, until it is deleted', async () => {
  const { run } = openNotebook();
  const { stdout, text } = await run(
    'from nvcc4jupyter import set_defaults\nset_defaults(compiler_args="-DN=21 -arch=sm_37")',
    '%%cuda_group_save -n "twice.h" -g "shared"\nint twice(int);',
    '%%cuda_group_save --name twice.cu --group shared\nint twice(int x) { return 2 * x; }',
    '%%cuda_group_save -n main.cu -g g\n#include <cstdio>\n#include "twice.h"\nint main() { printf("%d\\n", twice(N));\ncudaFree((void*)8); }',
    '%cuda_group_run --group "g"',
  );
  expect(stdout).toBe('42\n');
  expect(text).toContain('cannot build for sm_37');
  expect(text).toContain('cell 4, line 5');
  expect((await run('%cuda_group_delete -g g\n%cuda_group_run -g g')).text).toContain('there is no group g');
  expect((await run('%cuda_group_delete -g ../bin')).text).toContain('needs a plain name');
});

test('a failure shows in full, and stops the run only when %config asks', async () => {
  const { run, attempt } = openNotebook();
  const broken = '\n%%cuda\nint main() { return missing; }';
  expect((await run(broken)).text).toContain('CompileError: cell 1, line 3');
  await run('%config nvcc4jupyter=fail');
  expect((await attempt(broken)).error?.ename).toBe('CompileError');
});

test('a program is timed or profiled', async () => {
  const { run } = openNotebook();
  const program =
    '#include <cstdio>\n__global__ void tick() {}\nint main() { tick<<<1, 1>>>(); cudaDeviceSynchronize(); puts("done"); }';
  expect((await run(`%%cuda --timeit\n${program}`)).stdout).toMatch(/^[\d.]+ m?s ± .* per loop/);
  const profiled = await run('%config timings=off', `%%cuda -p -l ncu -a "--clock-control none"\n${program}`);
  expect(profiled.stdout).toContain('done\n');
  expect(profiled.text).toContain('tick');
});

test('the first generation writes into ./src, and runs what is there', async () => {
  const { run, folder } = openNotebook();
  const program = '#include <cstdio>\n#include "n.h"\nint main() { printf("%d\\n", N); }\n';
  expect((await run('%load_ext nvcc_plugin', '%cd /', '%%cuda --name n.h\n#define N 5')).stdout).toContain(
    'File written in',
  );
  expect((await run(`%%cuda --name a.cu --compile true\n${program}`)).stdout).toBe('5\n');
  expect(readFileSync(join(folder, 'src/a.cu'), 'utf8')).toBe(program);
  expect((await run('%%cuda_run\n# ignored')).stdout).toBe('5\n');
});
