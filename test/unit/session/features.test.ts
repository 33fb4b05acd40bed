import { expect, test } from 'vitest';
import { notebook as notebookMagics } from '../../../src/features/notebook/index.js';
import { fakeSession } from './fakes.js';

const withMagic = (name, run) => ({ magics: [{ name, summary: 'A trial.', run }] });

/** `%%isolated`, which runs its body with these options and prints how that ended. */
const isolating = (options = {}) =>
  withMagic('%%isolated', async ({ code, cell, notebook: { commands } }) => {
    const { failure } = await commands.runIsolated(await commands.compile(code, cell), cell, options);
    cell.emit({ kind: 'stream', name: 'stdout', text: failure?.name ?? 'ok' });
  });

test('an isolated run sees the state, and changes neither it nor any file', async () => {
  const { run, world } = fakeSession({ features: [isolating()] });
  await run('fake::add(2);');
  expect((await run('%%isolated\nfake::add(1); fake::unlink(); fake::print();')).text).toBe('3\nok');
  expect(await run('%%isolated\nfake::crash();')).toEqual({ text: 'SIGSEGV', error: undefined });
  expect([(await run('fake::print();')).text, world.unlinks]).toEqual(['2\n', 0]);
  expect(world.workers.filter(({ isAlive, sum }) => isAlive && sum > 0)).toHaveLength(1);
});

test('a wrapper starts the process, and gets to finish after a fault', async () => {
  const options = { wrapper: ['ncu'], environment: { LC_ALL: 'C' }, beforeRun: (it) => it.call('startProfiler') };
  const { run, world } = fakeSession({ features: [isolating(options)] });
  await run('fake::add(2);');
  expect((await run('%%isolated\nfake::getenv("LC_ALL"); fake::crash();')).text).toBe('C\nSIGSEGV');
  const wrapped = world.workers.find(({ launch }) => launch.wrapper[0] === 'ncu');
  expect(wrapped.calls).toEqual(['runFragment', 'startProfiler', 'runFragment', 'finish']);
});

test('a run in place makes no copy, is not replayed, and costs nothing if it crashes', async () => {
  const { run } = fakeSession({ features: [isolating({ inPlace: true })] });
  await run('fake::add(2);');
  await run('%%isolated\nfake::add(10);');
  expect((await run('fake::print();')).text).toBe('12\n');
  await run('%%isolated\nfake::crash();');
  expect((await run('fake::print();')).text).toMatch(/(^|\n)2\n$/);
});

test('a copy that cannot be made is refused, and the notebook goes on', async () => {
  const { run, world } = fakeSession({ features: [isolating()] });
  await run('fake::add(2); fake::crashIfBroken();');
  world.isBroken = true;
  expect(await run('%%isolated\nfake::print();')).toMatchObject({
    error: 'Unsupported',
    text: expect.stringContaining('cell 1 does not run again'),
  });
  expect((await run('fake::print();')).text).toBe('2\n');
});

test('settings reach later builds and runs, and %config can make a failed call a warning', async () => {
  const setting = withMagic('%set', ({ notebook }) => notebook.commands.configure({ environment: { WHO: 'me' } }));
  const { run, world } = fakeSession({ features: [notebookMagics, setting] });
  expect((await run('%set\n%flags -O3\nfake::getenv("WHO");')).text).toBe('Flags: -O3\nme\n');
  expect(world.units.at(-1).flags).toEqual(['-O3']);
  await run('%config errors=warn');
  expect(await run('fake::badCall();')).toEqual({
    error: undefined,
    text: expect.stringMatching(/^cudaErrorInvalidDevice/),
  });
});

test('a later feature intercepts first, and may change what the others see', async () => {
  const replacing = (from, to) => ({ interceptCell: (text, _, __, next) => next(text.replace(from, to)) });
  const { run } = fakeSession({ features: [replacing('b', 'fake::add(4); fake::print();'), replacing('a', 'b')] });
  expect((await run('a')).text).toBe('4\n');
});

test("a feature's handlers get its messages, and a malformed message fails the cell as icuda's own fault", async () => {
  const handlers = () => ({ 'tuning.begin': (_, { emit }) => emit({ text: 'begun' }), 'tuning.answer': () => [] });
  const { run } = fakeSession({ features: [{ handlers }] });
  expect((await run('fake::send("tuning.begin");')).text).toBe('begun');
  expect((await run('fake::send("tuning.answer");')).error).toBe('InternalError');
});

test('a feature can show output after its cell has ended', async () => {
  let finish;
  const event = { kind: 'display', data: { 'text/plain': 'checked' } };
  const later = withMagic(
    '%later',
    ({ cell, notebook }) => void (finish = () => notebook.commands.show(cell.count, event)),
  );
  const { run, world } = fakeSession({ features: [later] });
  await run('%later');
  await run('fake::add(1);');
  finish();
  expect(world.late).toEqual([{ count: 1, event }]);
});
