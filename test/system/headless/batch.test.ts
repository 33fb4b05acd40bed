import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Failure } from '../../../src/base/failure.js';
import { runBatch, type BatchOptions, type NotebookResult } from '../../../src/headless/batch.js';
import type { KernelHost } from '../../../src/headless/client.js';
import { localHost } from '../../../src/headless/local-kernel.js';
import { parseScript, type Notebook } from '../../../src/headless/notebook.js';
import { fakeKernel } from '../jupyter/peer.js';
import { scratchFolder } from '../../support/scratch.js';

const folder = scratchFolder();
const local = localHost(fakeKernel);
const notebookOf = (...cells: string[]) => parseScript(cells.join('\n// %%\n'));

async function runAll(notebooks: Notebook[], options: Partial<BatchOptions> = {}, hosts = [local]) {
  const results: NotebookResult[] = [];
  const tasks = notebooks.map((notebook, i) => ({ file: join(folder, `${i}.cu`), notebook }));
  await runBatch(tasks, hosts, {
    jobs: 1,
    onHostLost() {},
    onDone: async (_, result) => void results.push(result),
    ...options,
  });
  return results;
}

async function verdicts(notebook: Notebook, options: Partial<BatchOptions> = {}) {
  const [result] = await runAll([notebook], options);
  return result?.cells.map(({ status, error }) => error?.ename ?? status);
}

describe('one notebook', () => {
  it("gets its outputs and counts, from a kernel in the notebook's folder", async () => {
    const notebook = notebookOf('where\nshow old\nask\nshow new\nvalue 3', 'ask');
    const answers = ['typed'];
    await runAll([notebook], { input: async () => answers.pop() ?? null });
    expect(notebook.cells.map((cell) => cell.outputs)).toEqual([
      [
        { output_type: 'stream', name: 'stdout', text: `${realpathSync(folder)}\n` },
        { output_type: 'display_data', data: { 'text/plain': 'new' }, metadata: {} },
        { output_type: 'stream', name: 'stdout', text: 'typed\n' },
        { output_type: 'execute_result', data: { 'text/plain': '3' }, metadata: {}, execution_count: 1 },
      ],
      [{ output_type: 'stream', name: 'stdout', text: 'end of file\n' }],
    ]);
    expect(notebook.cells.map((cell) => cell.execution_count)).toEqual([1, 2]);
  });

  it('stops at a failure, unless errors are allowed', async () => {
    expect(await verdicts(notebookOf('fail', 'print'))).toEqual(['Mismatch', 'skipped']);
    expect(await verdicts(notebookOf('fail', 'print'), { allowErrors: true })).toEqual(['Mismatch', 'passed']);
  });

  it('honours the tags raises-exception and skip-execution', async () => {
    const notebook = notebookOf('fail', 'die', 'print');
    ['raises-exception', 'skip-execution'].forEach((tag, i) =>
      Object.assign(notebook.cells[i] ?? {}, { metadata: { tags: [tag] } }),
    );
    expect(await verdicts(notebook)).toEqual(['passed', 'passed']);
  });

  it('has a cell interrupted when its time is up', async () => {
    expect(await verdicts(notebookOf('wait'), { timeoutSeconds: 0.2 })).toEqual(['Interrupted']);
  });

  it('has the running cell interrupted and the rest skipped on an abort', async () => {
    const controller = new AbortController();
    const options = { signal: controller.signal, allowErrors: true, onOutput: () => controller.abort() };
    expect(await verdicts(notebookOf('print a\nwait', 'print b'), options)).toEqual(['Interrupted', 'skipped']);
  });

  it('ends with an error when its kernel dies', async () => {
    expect(await verdicts(notebookOf('print', 'die', 'print'), { allowErrors: true })).toEqual([
      'passed',
      'KernelDied',
      'skipped',
    ]);
  });

  it('says so when its kernel cannot start', async () => {
    const [result] = await runAll([notebookOf('print')], {}, [localHost(['false'])]);
    expect(result?.problem?.message).toBe('The kernel ended (exit status 1).');
  });
});

describe('many notebooks', () => {
  it('run at the same time with several jobs', async () => {
    // Neither gets its answer until both have asked.
    const asking: ((line: string) => void)[] = [];
    const input = () =>
      new Promise<string>((answer) => asking.push(answer) === 2 && asking.forEach((each) => each('')));
    const results = await runAll([notebookOf('ask'), notebookOf('ask')], { jobs: 2, input });
    expect(results.map(({ cells }) => cells[0]?.status)).toEqual(['passed', 'passed']);
  });

  it('move to the other hosts when one cannot start a kernel', async () => {
    const down: KernelHost = { name: 'down', start: () => Promise.reject(new Failure('ServerError', 'down')) };
    const lost: string[] = [];
    const options = { jobs: 2, onHostLost: (failure: Failure) => lost.push(failure.message) };
    const results = await runAll([notebookOf('print'), notebookOf('print')], options, [down, { ...local, name: 'up' }]);
    expect(results.map(({ host, cells }) => [host, cells[0]?.status])).toEqual(Array(2).fill(['up', 'passed']));
    expect(lost).toEqual(['down']);
  });
});
