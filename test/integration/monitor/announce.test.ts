// compute-sanitizer may kill a stopped process before it can report, so each launch is announced beforehand.
import { tmpdir } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { Hub } from '../../../src/session/hub.js';
import { Resolver } from '../../../src/session/monitor/resolver.js';
import { Sanitizer } from '../../../src/session/monitor/sanitizer.js';

async function sceneAfterKill(statements) {
  const code = `#include <csignal>
__global__ void fill(int *v, int turn) { *v = turn; }
int main() {
  int *d, *e; cudaMalloc(&d, 400);
  ${statements}
  raise(SIGKILL);
}`;
  const hub = new Hub([], tmpdir());
  const sanitizer = await Sanitizer.prepare('compute-sanitizer', 'memcheck');
  onTestFinished(() => Promise.all([hub.dispose(), sanitizer.dispose()]));
  const cell = { code, count: 1, signal: new AbortController().signal, emit() {} };
  const fork = await hub.fork(cell, { wrapper: ['env'], environment: sanitizer.environment, empty: true });
  onTestFinished(() => fork.kill());
  await fork.run(await hub.compile(code, cell), cell, { quiet: true, handlers: sanitizer.log.handlers });
  return sanitizer.state(new Resolver((await hub.device()).toolkit, hub));
}

test.for([1, 100])('a process that is killed after launch %i has left its allocations and that launch', async (n) => {
  const { allocations, launches } = await sceneAfterKill(`for (int i = 1; i <= ${n}; i++) fill<<<1, 1>>>(d, i);`);
  expect(allocations).toMatchObject([{ bytes: 400, place: { line: 4 } }]);
  expect(launches).toMatchObject([{ kernel: 'fill(int*, int)', pending: true, place: { line: 5 } }]);
  expect(launches[0].arguments[1].readInt32LE()).toBe(n);
});

test('tables that an allocation has outdated are not used', async () => {
  const state = await sceneAfterKill('for (int i = 0; i < 100; i++) { cudaMalloc(&e, 8); fill<<<1, 1>>>(d, i); }');
  expect(state).toMatchObject({ allocations: [], launches: [] });
});
