// The real kernel process around an evaluator that needs no compiler. Each line of a cell is one of `commands`.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { runKernelProcess } from '../../../dist/jupyter/process.js';

const error = (ename, evalue) => ({ status: 'error', ename, evalue, traceback: [`${ename}: ${evalue}`] });
const text = (content) => ({ 'text/plain': content });
const print = (cell, line) => cell.emit({ kind: 'stream', name: 'stdout', text: `${line}\n` });
let leaveOnDispose, sink;

const commands = {
  print,
  warn: (cell, line) => cell.emit({ kind: 'stream', name: 'stderr', text: `${line}\n` }),
  value: (cell, line) => cell.emit({ kind: 'result', data: text(line) }),
  show: (cell, line) => cell.emit({ kind: 'display', id: 'only', data: text(line) }),
  tell: (_, count) => sink.show(Number(count), { kind: 'display', data: text('afterwards') }),
  where: (cell) => print(cell, process.cwd()),
  ask: async (cell, prompt) => print(cell, (await cell.input?.(prompt)) ?? 'end of file'),
  wait: async (cell) => void (cell.signal.aborted || (await once(cell.signal, 'abort'))),
  fail: (_, sentence) => error('Mismatch', sentence),
  throw: (_, sentence) => Promise.reject(new Error(sentence)),
  die: () => process.kill(process.pid, 'SIGKILL'),
  leave: (_, file) => void (leaveOnDispose = file),
  async flood(cell) {
    for (; !cell.signal.aborted; await setImmediate()) print(cell, 'again\n'.repeat(10_000));
  },
};

const evaluator = {
  async execute(cell) {
    for (const line of cell.code.trim().split(/\r?\n/)) {
      const [name, ...words] = line.split(' ');
      const outcome = await commands[name](cell, words.join(' '));
      if (outcome) return outcome;
      if (cell.signal.aborted) return error('Interrupted', 'stopped');
    }
    return { status: 'ok' };
  },
  isComplete: (code) => (code.endsWith('{') ? { status: 'incomplete', indent: '  ' } : { status: 'complete' }),
  async complete(code, cursor) {
    const word = /\w*$/.exec(code.slice(0, cursor))[0];
    return { start: cursor - word.length, end: cursor, matches: [{ text: `${word}Idx`, type: 'variable' }] };
  },
  inspect: async (code, cursor, detail) => (cursor > 0 ? text(`${code.slice(0, cursor)} ${detail}`) : undefined),
  dispose: async () => leaveOnDispose && writeFileSync(leaveOnDispose, 'disposed'),
};

await runKernelProcess(process.argv[2], (output) => ((sink = output), evaluator));
