// The real kernel, with nvcc and the worker behind it.
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { kernelCommand } from '../../../src/jupyter/kernelspec.js';
import { processFamily } from '../../support/processes.js';
import { scratchFolder } from '../../support/scratch.js';
import { startKernel } from './peer.js';

const scratch = scratchFolder();
const spin = 'printf("started\\n"); fflush(stdout); for (volatile bool on = true; on;) {}';

it('feeds scanf, cin and getchar from the prompt, and gives end of file to a client that allows no input', async () => {
  const { peer } = await startKernel(kernelCommand);
  const code = `int a = 0, b = 0; scanf("%d", &a); std::cin >> b; getchar(); printf("%d %d %d\\n", a, b, getchar());`;
  const request = peer.execute(code, { allow_stdin: true });
  for (const [i, value] of ['4', '5', 'A'].entries()) {
    const question = await peer.until(() => peer.received.filter(({ type }) => type === 'input_request')[i]);
    peer.send('stdin', 'input_reply', { value }, question);
  }
  expect((await peer.finish(request)).stdout).toBe('4 5 65\n');

  const program = '#include <cstdio>\nint main() { int n; printf("%d\\n", scanf("%d", &n)); }';
  expect((await peer.run(program, { allow_stdin: false })).stdout).toBe('-1\n');
});

it('interrupts a loop, a flood and a prompt, and keeps its variables', async () => {
  const { peer } = await startKernel(kernelCommand);
  await peer.run('int kept = 7;');
  for (const [code, sign] of [
    [spin, 'stream'],
    ['for (;;) puts("again");', 'display_data'],
    ['kept = getchar();', 'input_request'],
  ] as const) {
    const request = peer.execute(code, { allow_stdin: true });
    await peer.first(sign, request);
    peer.send('control', 'interrupt_request');
    expect((await peer.finish(request)).reply.ename, code).toBe('Interrupted');
  }
  expect((await peer.run('printf("%d\\n", kept);')).stdout).toBe('7\n');
});

describe('in the middle of a cell', () => {
  it.each([
    ['shutdown_request', spin],
    ['SIGTERM', `#include <cstdio>\nint main() { ${spin} }`],
    ['SIGHUP', '!echo started; sleep 1000'],
    ['SIGKILL', spin],
    ['SIGKILL', `#include <cstdio>\nint main() { ${spin} }`],
    ['SIGKILL', '!echo started; sleep 1000'],
  ] as const)('%s leaves no process of %j', async (ending, code) => {
    const family = processFamily();
    const temporary = mkdtempSync(join(scratch, 'tmp-'));
    const { peer, child, exited } = await startKernel(kernelCommand, { ...family.env, TMPDIR: temporary });
    const request = peer.execute(code);
    expect((await Promise.race([peer.first('stream', request), peer.first('error', request)])).content.text).toContain(
      'started',
    );
    expect(family.living().length).toBeGreaterThan(1);

    if (ending === 'shutdown_request') peer.send('control', ending, { restart: false });
    else child.kill(ending);
    await exited;
    await expect.poll(family.living, { timeout: 60_000 }).toEqual([]);
    if (ending !== 'SIGKILL') expect(readdirSync(temporary)).toEqual([]);
  });
});
