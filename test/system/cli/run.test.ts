import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { icuda, startIcuda } from '../../support/command.js';
import { processFamily } from '../../support/processes.js';
import { scratchFolder } from '../../support/scratch.js';

const cwd = scratchFolder();
const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
const hello = 'printf("hello, world\\n");';
const failing = 'throw std::runtime_error("oops");';
const spin = 'printf("started\\n"); fflush(stdout); for (volatile bool on = true; on;) {}';

function write(name: string, ...cells: string[]): string {
  mkdirSync(dirname(join(cwd, name)), { recursive: true });
  writeFileSync(join(cwd, name), cells.join('\n// %%\n'));
  return name;
}

it('prints results, reads its stdin, and exports HTML', async () => {
  const file = write('a b; c.cu', 'int n; scanf("%d", &n);', 'n * 7');
  expect(await icuda(['run', file, '--out', 'new/page.html'], { cwd, input: '6\n' })).toMatchObject({
    status: 0,
    stdout: '42\n',
  });
  expect(read('new/page.html')).toMatch(/>42</);
});

it('logs each step of a cell to ICUDA_LOG', async () => {
  const result = await icuda(['run', write('logged.cu', hello)], { cwd, env: { ICUDA_LOG: 'icuda.log' } });
  expect(result).toMatchObject({ status: 0, stdout: 'hello, world\n' });
  const lines = read('icuda.log').trim().split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual(
    expect.arrayContaining(
      [
        { event: 'cell', count: 1, code: hello },
        { event: 'source', text: expect.stringContaining(hello) },
        { event: 'build', kind: expect.stringMatching(/^(cached|fast|plain)$/) },
        { event: 'command', command: [expect.stringContaining('icuda-worker'), '--supervised'] },
        { event: 'call', name: 'runFragment' },
        { event: 'message', kind: 'cell.ran' },
      ].map((fields) => expect.objectContaining(fields)),
    ),
  );
});

it('stops at a failure with status 1, and still saves the notebook', async () => {
  const result = await icuda(['run', write('fails.cu', failing, hello), '--out', 'fails.ipynb'], { cwd });
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining('oops') });
  const { cells, metadata } = JSON.parse(read('fails.ipynb'));
  expect(cells).toMatchObject([{ execution_count: 1 }, { execution_count: null, outputs: [] }]);
  expect(metadata).toMatchObject({ kernelspec: { name: 'icuda' }, language_info: { name: 'cuda-cpp' } });
});

it('marks many notebooks, an unreadable one among them', async () => {
  const files = [write('in/a/hw.cu', hello), write('in/b/hw.cu', failing, hello), write('in/c/hw.ipynb', '{')];
  const flags = ['--jobs', '2', '--allow-errors', '--junit', 'marks.xml', '--out', 'marked'];
  const { status, stdout } = await icuda(['run', ...files, ...flags], { cwd });
  expect(stdout).toMatch(/FAIL in\/b\/hw.cu: 1 of 2 cells[^]*1 passed, 2 failed\n$/);
  expect(read('marks.xml')).toContain('<testsuites tests="4" failures="1" errors="1" skipped="0"');
  expect(['a', 'b', 'c'].map((name) => existsSync(join(cwd, 'marked', name, 'hw.ipynb')))).toEqual([true, true, false]);
  expect(status).toBe(1);
});

it.each([
  ['SIGINT', 130],
  ['SIGKILL', null],
] as const)('leaves no process after %s', async (signal, status) => {
  const family = processFamily();
  const { child, printed, done } = startIcuda(['run', write('spin.cu', spin), '--out', `${signal}.ipynb`], {
    cwd,
    env: family.env,
  });
  await printed(/started/);
  expect(family.living().length).toBeGreaterThan(1);
  child.kill(signal);
  expect((await done).status).toBe(status);
  await expect.poll(family.living, { timeout: 60_000 }).toEqual([]);
  if (signal === 'SIGINT') expect(read('SIGINT.ipynb')).toContain('"ename": "Interrupted"');
});

describe('misuse gives status 2 and the cause', () => {
  it.each([
    [['run'], 'missing required argument'],
    [['runn'], 'Did you mean run'],
    [['run', 'absent.cu'], 'absent.cu cannot be read'],
    [['run', 'x.cu', '--timeout', 'soon'], 'number of seconds'],
    [['run', 'x.cu', '--out', 'x.cu/y.ipynb'], 'cannot be written'],
    [['run', 'x.cu', '--server', 'host:8888'], 'starts with http://'],
    [['kernel', 'x.cu'], 'not a connection file'],
  ])('icuda %j', async (args, cause) => {
    write('x.cu', hello);
    expect(await icuda(args, { cwd })).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });
});
