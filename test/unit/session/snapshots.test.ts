import { expect, test } from 'vitest';
import { notebook } from '../../../src/features/notebook/index.js';
import { fakeSession } from './fakes.js';

const exact = 'variables and device memory are as they were before it';

function open() {
  const session = fakeSession({ features: [notebook], canFork: true });
  const { workers, snapshots } = session.world;
  return {
    ...session,
    runs: () => workers.flatMap(({ calls }) => calls).filter((call) => call === 'runFragment').length,
    living: () => snapshots.filter(({ isAlive }) => isAlive).length,
  };
}

test('a snapshot brings the state back with nothing run again, any number of times', async () => {
  const { run, runs } = open();
  await run('fake::add(2);');
  for (let i = 0; i < 20; i++) expect((await run('fake::add(5); fake::crash();')).text).toContain(exact);
  expect((await run('fake::print();')).text).toBe('2\n');
  expect(runs()).toBe(22);
});

test.each([
  [{ runningThreads: 1 }, "a thread was running, yours or OpenMP's"],
  [{ joinableThreads: 1 }, 'a thread had not been joined'],
  [{ hasChildren: true }, 'a child process had not been waited for'],
  [{ hasPipes: true }, 'a pipe or a socket was open'],
  [{ hasSharedMemory: true }, 'memory was mapped with MAP_SHARED'],
])('with %o, only the cells after the last snapshot run again, and the message says why', async (found, reason) => {
  const { run, runs, world } = open();
  await run('fake::add(1);');
  await run('fake::add(10);');
  Object.assign(world.description, found);
  await run('fake::add(100);');
  const { text } = await run('fake::crash();');
  expect(text).toContain(`since ${reason}, so the state comes back by running cells 2 to 3 again`);
  expect(text).not.toContain(exact);
  expect((await run('fake::print();')).text).toBe('111\n');
  expect(runs()).toBe(7);
});

test('when memory is short, snapshots are given up', async () => {
  const { run, world, living } = open();
  await run('fake::add(1);');
  await run('fake::add(1);');
  world.freeBytes = 999;
  expect((await run('fake::crash();')).text).toMatch(/no room for one of .* running cells 1 to 2 again/);
  expect(living()).toBe(0);
});

test('snapshots=off and %reset free every snapshot', async () => {
  const { run, living } = open();
  for (const code of ['fake::add(1);', 'fake::add(1);']) await run(code);
  expect(living()).toBe(1);
  await run('%reset');
  expect(living()).toBe(0);
  for (const code of ['fake::add(1);', 'fake::add(1);', '%config snapshots=off']) await run(code);
  expect((await run('fake::crash();')).text).toContain('since %config has snapshots=off');
  expect(living()).toBe(0);
});

test('a process that is lost between cells is not brought back in silence', async () => {
  const { run, world } = open();
  await run('fake::add(2);');
  world.workers.find(({ sum }) => sum === 2).kill();
  expect((await run('fake::print();')).text).toMatch(/^No snapshot of that state is left, .*cell 1 again.*\n2\n$/);
});

test.each([
  [1000, 5],
  [2 ** 30, 3],
  [2 ** 32, 1],
])('of snapshots of %i bytes, %i are kept', async (bytes, kept) => {
  const { run, world, living } = open();
  world.description.bytes = bytes;
  for (let i = 0; i < 9; i++) await run('fake::add(1);');
  expect(living()).toBe(kept);
});

test('%undo takes back whole cells, and replays only past the snapshots', async () => {
  const { run, runs } = open();
  for (let i = 0; i < 8; i++) await run('fake::add(1);');
  await run('fake::add(10);\n%config notes=off\nfake::add(10);');
  await run('fake::crash();');
  const before = runs();
  expect((await run('%undo 2')).text).toBe('Took back cells 8 and 9.\n');
  expect(runs()).toBe(before);
  expect((await run('fake::print();')).text).toBe('7\n');
  expect((await run('%undo 6')).text).toMatch(/running cells 1 to 2 again.*\nTook back cells 3, 4, 5, 6, 7 and 12\./);
  expect((await run('fake::print();')).text).toBe('2\n');
});

test.each([
  ['%undo 2', 'Only 1 cell can be taken back'],
  ['%undo 0', 'and not 0'],
  ['%undo last', 'and not last'],
  ['%undo 1 1', 'and not 1 1'],
])('%s is refused, and changes nothing', async (line, message) => {
  const { run } = open();
  await run('fake::add(1);');
  expect(await run(line)).toEqual({ error: 'UsageError', text: expect.stringContaining(message) });
  expect((await run('fake::print();')).text).toBe('1\n');
});

test('%undo reaches back 100 cells, and not past %reset', async () => {
  const { run } = open();
  for (let i = 0; i < 102; i++) await run('fake::add(1);');
  expect((await run('%undo 101')).text).toContain('Only 100 cells');
  await run('%reset');
  expect((await run('%undo')).text).toContain('There is no cell to take back');
});
