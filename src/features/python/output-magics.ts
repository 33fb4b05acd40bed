// IPython's magics that time a cell, or make or hide its output.
import { pythonOf } from './python.js';
import { print, remark } from '../shell/remark.js';
import type { Bundle } from '../../render/bundle.js';
import { formatSeconds } from '../../render/units.js';
import type { CellEvent } from '../../render/cell-event.js';
import { inItsPlace } from '../../language/cell-parts.js';
import type { Magic, MagicCall } from '../../session/magic.js';

async function timed(code: string, { cell, notebook }: MagicCall): Promise<void> {
  const started = performance.now();
  await notebook.commands.execute(code, cell);
  print(cell, `Wall time: ${formatSeconds((performance.now() - started) / 1000)}`);
}

const timeLine: Magic = {
  name: '%time',
  operands: 'STATEMENT',
  line: 'code',
  summary: 'Runs a statement and shows the time that passed, its build included.',
  run: (call) => timed(inItsPlace(call.line, call.cell), call),
};

const timeCell: Magic = {
  name: '%%time',
  summary: 'Runs the cell and shows the time that passed, its build included.',
  run: (call) => timed(call.code, call),
};

const capture: Magic = {
  name: '%%capture',
  operands: '[NAME]',
  summary: 'Runs the cell without showing its output. NAME becomes a Python variable with its stdout and stderr.',
  flags: ['stdout', 'stderr', 'display'].map((name) => ({ name: `no-${name}`, help: `let ${name} through` })),
  async run({ parse, code, cell, notebook }) {
    const args = parse();
    const [name] = args.operands;
    const text = { stdout: '', stderr: '' };
    const emit = (event: CellEvent) => {
      if (args.has(`no-${event.kind === 'stream' ? event.name : 'display'}`)) cell.emit(event);
      else if (name && event.kind === 'stream') text[event.name] += event.text;
    };
    await notebook.commands.execute(code, { ...cell, emit });
    if (name) await pythonOf(notebook).request('captured', { name, ...text }, cell);
  },
};

const markups = { html: 'text/html', markdown: 'text/markdown', latex: 'text/latex', svg: 'image/svg+xml' } as const;

const markupMagics = Object.entries(markups).map(([name, type]): Magic => ({
  name: `%%${name}`,
  ...(name === 'html' && { aliases: ['%%HTML'] }),
  summary: `Shows the rest of the cell as ${type}.`,
  run: ({ body, cell }) => cell.emit({ kind: 'display', data: { 'text/plain': body, [type]: body } as Bundle }),
}));

const javascript: Magic = {
  name: '%%javascript',
  aliases: ['%%js'],
  summary: 'Skips the cell, since no output of icuda holds a script.',
  run: ({ cell }) => remark(cell, 'This cell was skipped: icuda sends no JavaScript to the browser.'),
};

export const outputMagics: readonly Magic[] = [timeLine, timeCell, capture, ...markupMagics, javascript];
