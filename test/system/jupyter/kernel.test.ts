import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Request } from 'zeromq';
import { addressOf } from '../../../src/jupyter/connection.js';
import { Wire } from '../../../src/jupyter/wire.js';
import { fakeKernel, Peer, startKernel } from './peer.js';

describe('executing', () => {
  it('frames a cell with busy and idle, and keeps its outputs in order', async () => {
    const { peer } = await startKernel();
    const request = peer.execute('print a\nprint b\nshow c\nwarn d\nvalue e');
    const { reply } = await peer.finish(request);
    expect(peer.causedBy(request).filter(({ type }) => type !== 'execute_reply')).toMatchObject([
      { type: 'status', content: { execution_state: 'busy' } },
      { type: 'execute_input', content: { execution_count: 1 } },
      { type: 'stream', content: { name: 'stdout', text: 'a\nb\n' } },
      { type: 'display_data', content: { data: { 'text/plain': 'c' }, metadata: {} } },
      { type: 'stream', content: { name: 'stderr', text: 'd\n' } },
      { type: 'execute_result', content: { execution_count: 1, metadata: {} } },
      { type: 'status', content: { execution_state: 'idle' } },
    ]);
    expect(reply).toMatchObject({ status: 'ok', execution_count: 1 });
  });

  it('adds output to a cell whose reply has gone out', async () => {
    const { peer } = await startKernel();
    const first = peer.execute('print a');
    await peer.finish(first);
    expect((await peer.run('tell 1')).outputs).toEqual([]);
    expect((await peer.first('display_data', first)).content.data).toEqual({ 'text/plain': 'afterwards' });
  });

  it('counts failed cells but not silent ones, which show nothing', async () => {
    const { peer } = await startKernel();
    expect(await peer.run('fail no')).toMatchObject({
      reply: { status: 'error', ename: 'Mismatch', execution_count: 1 },
      outputs: [{ type: 'error', content: { evalue: 'no' } }],
    });
    expect(await peer.run('print a', { silent: true })).toMatchObject({ reply: { execution_count: 1 }, outputs: [] });
    expect(await peer.run('print a', { store_history: false })).toMatchObject({
      reply: { execution_count: 1 },
      stdout: 'a\n',
    });
    expect((await peer.run('', { user_expressions: { x: 'x' } })).reply).toMatchObject({
      status: 'ok',
      execution_count: 2,
      user_expressions: { x: { status: 'error' } },
    });
  });

  it.each([
    [true, 'aborted'],
    [false, 'ok'],
  ])('with stop_on_error %s, gives the cell queued behind a failure the status %s', async (stop_on_error, status) => {
    const { peer } = await startKernel();
    const failing = peer.execute('ask\nfail no', { stop_on_error, allow_stdin: true });
    const queued = peer.execute('print queued');
    const other = peer.send('shell', 'is_complete_request', { code: '' });
    const question = await peer.first('input_request', failing);
    // Channels keep no order among themselves, so the queued cell gets a head start.
    await peer.finish(peer.send('control', 'kernel_info_request'));
    peer.send('stdin', 'input_reply', { value: '' }, question);
    expect((await peer.finish(queued)).reply.status).toBe(status);
    expect((await peer.finish(other)).reply.status).toBe('complete');
    expect((await peer.run('print later')).stdout).toBe('later\n');
  });

  it("owns up to the evaluator's exception, refuses a huge cell, and lives", async () => {
    const { peer } = await startKernel();
    expect((await peer.run('throw slip')).reply).toMatchObject({ ename: 'InternalError' });
    expect((await peer.run('x'.repeat(2 ** 24 + 1))).reply.evalue).toContain('16 MiB at most');
    expect((await peer.run('print alive')).stdout).toBe('alive\n');
  });
});

describe('input', () => {
  it('sends output before the prompt, ignores a stale answer, and takes Ctrl-D as end of file', async () => {
    const { peer } = await startKernel();
    const request = peer.execute('print before\nask n?\nask more?', { allow_stdin: true });
    const first = await peer.first('input_request', request);
    expect(first.content).toEqual({ prompt: 'n?', password: false });
    expect((await peer.first('stream', request)).content.text).toBe('before\n');
    peer.send('stdin', 'input_reply', { value: '42' }, first);
    await peer.until(() => peer.received.find(({ content }) => content.prompt === 'more?'));
    peer.send('stdin', 'input_reply', { value: 'stale' }, first);
    peer.send('stdin', 'input_reply', { value: '\x04' });
    expect((await peer.finish(request)).stdout).toBe('before\n42\nend of file\n');
  });

  it('asks nothing of a client that allows no input', async () => {
    const { peer } = await startKernel();
    expect((await peer.run('ask n?', { allow_stdin: false })).stdout).toBe('end of file\n');
  });
});

describe('interrupting', () => {
  it.each(['wait', 'ask', 'flood'])(
    'ends a cell in "%s", while control and heartbeat still answer',
    async (command) => {
      const { peer } = await startKernel();
      const request = peer.execute(`print started\n${command}`, { allow_stdin: true });
      await peer.first(command === 'flood' ? 'display_data' : 'stream', request);
      expect((await peer.finish(peer.send('control', 'kernel_info_request'))).reply.protocol_version).toBe('5.5');
      const heart = new Request({ linger: 0 });
      heart.connect(addressOf(peer.connection, 'hb'));
      await heart.send('beat');
      expect(String(await heart.receive())).toBe('beat');
      heart.close();

      expect((await peer.finish(peer.send('control', 'interrupt_request'))).reply).toEqual({ status: 'ok' });
      const { reply, stdout } = await peer.finish(request);
      expect(reply.ename).toBe('Interrupted');
      expect(stdout.length).toBeLessThan(3e6);
    },
  );

  it('is harmless when idle, and works by SIGINT too', async () => {
    const { peer, child } = await startKernel();
    await peer.finish(peer.send('control', 'interrupt_request'));
    const request = peer.execute('print started\nwait');
    await peer.first('stream', request);
    child.kill('SIGINT');
    expect((await peer.finish(request)).reply.ename).toBe('Interrupted');
    expect((await peer.run('print alive')).stdout).toBe('alive\n');
  });
});

describe('other requests', () => {
  it('counts cursors in code points', async () => {
    const { peer } = await startKernel();
    expect(await peer.ask('complete_request', { code: '😀😀 thread;', cursor_pos: 9 })).toMatchObject({
      matches: ['threadIdx'],
      cursor_start: 3,
      cursor_end: 9,
      metadata: { _jupyter_types_experimental: [{ text: 'threadIdx', type: 'variable' }] },
    });
    expect((await peer.ask('inspect_request', { code: '😀xy', cursor_pos: 2, detail_level: 1 })).data).toEqual({
      'text/plain': '😀x 1',
    });
    expect(await peer.ask('inspect_request', { code: '', cursor_pos: 0 })).toMatchObject({ found: false, data: {} });
    expect(await peer.ask('is_complete_request', { code: '{' })).toEqual({ status: 'incomplete', indent: '  ' });
  });

  it('gives history by tail, range and search', async () => {
    const { peer } = await startKernel();
    for (const code of ['value 1', 'print (a', 'value 1']) await peer.run(code);
    const history = async (hist_access_type: string, more: object) =>
      (await peer.ask('history_request', { hist_access_type, ...more })).history;
    expect(await history('tail', { n: 1, output: true })).toEqual([[1, 3, ['value 1', '1']]]);
    expect(await history('range', { session: 0, start: 2, stop: 3 })).toEqual([[1, 2, 'print (a']]);
    expect(await history('search', { pattern: '*(?' })).toEqual([[1, 2, 'print (a']]);
    expect(await history('search', { pattern: 'v*1', unique: true })).toEqual([[1, 3, 'value 1']]);
  });

  it('closes a comm that a client opens, and welcomes a second subscriber', async () => {
    const { peer } = await startKernel();
    const open = peer.send('shell', 'comm_open', { comm_id: 'c', target_name: 'widget', data: {} });
    expect((await peer.first('comm_close', open)).content).toEqual({ comm_id: 'c', data: {} });
    expect(await peer.ask('comm_info_request')).toEqual({ status: 'ok', comms: {} });
    const second = new Peer(peer.connection);
    expect((await second.until(() => second.received[0])).type).toBe('iopub_welcome');
  });
});

it('drops unsigned, forged, replayed and malformed messages, and lives', async () => {
  const { peer } = await startKernel();
  const genuine = peer.execute('print once');
  // Or its copy on another channel could arrive first, and make a replay of it.
  await peer.finish(genuine);
  const fresh = () => peer.wire.compose('execute_request', { code: 'print bad' });
  for (const frames of [
    peer.wire.encode(genuine),
    new Wire('').encode(fresh()),
    new Wire('another key').encode(fresh()),
    peer.wire.encode(fresh()).slice(0, -1),
    peer.wire.encode({ ...fresh(), content: [] }),
    [Buffer.from([0xff, 0])],
  ]) {
    for (const channel of ['shell', 'control', 'stdin'] as const) await peer.sockets[channel].send(frames);
  }
  peer.send('shell', 'constructor');
  expect(await peer.ask('execute_request', { code: 5 })).toMatchObject({ status: 'error', ename: 'UsageError' });
  expect((await peer.run('print alive')).reply.execution_count).toBe(2);
  expect(peer.received.filter(({ type }) => type === 'stream').map(({ content }) => content.text)).toEqual([
    'once\n',
    'alive\n',
  ]);
});

describe('ending', () => {
  it.each(['control', 'shell'] as const)(
    'answers shutdown on %s, disposes of the evaluator and exits',
    async (channel) => {
      const { peer, exited, folder } = await startKernel();
      await peer.run('leave mark');
      const { reply } = await peer.finish(peer.send(channel, 'shutdown_request', { restart: true }));
      expect(reply).toEqual({ status: 'ok', restart: true });
      expect(await exited).toEqual([0, null]);
      expect(readFileSync(join(folder, 'mark'), 'utf8')).toBe('disposed');
    },
  );

  it('does so too on SIGTERM in the middle of a cell', async () => {
    const { peer, child, exited, folder } = await startKernel();
    await peer.first('stream', peer.execute('leave mark\nprint started\nwait'));
    child.kill('SIGTERM');
    expect(await exited).toEqual([0, null]);
    expect(readFileSync(join(folder, 'mark'), 'utf8')).toBe('disposed');
  });

  it('does so too when its launcher dies', async () => {
    const launcher = spawn('cat');
    const { exited } = await startKernel(fakeKernel, { JPY_PARENT_PID: String(launcher.pid) });
    launcher.kill('SIGKILL');
    expect(await exited).toEqual([0, null]);
  });
});
