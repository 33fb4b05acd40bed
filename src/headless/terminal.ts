// What `icuda run` prints and reads. Results go to stdout; headings, errors and summaries go to stderr.
import { fstatSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { counted, formatSeconds } from '../render/units.js';
import { hasFailed, type NotebookResult } from './batch.js';
import { textOf, type Cell, type Output } from './notebook.js';

const sourceLinesShown = 3;

export class Terminal {
  private atLineStart = true;
  private count = 0;

  /** A Markdown cell's headings, or the start of a code cell. */
  printCell(cell: Cell): void {
    const lines = textOf(cell.source).trim().split(/\r?\n/);
    if (cell.cell_type === 'markdown') {
      if (/^#+ /.test(lines[0] ?? '')) this.printLine(process.stderr, `\n\x1b[1m${lines[0]}\x1b[0m`);
      return;
    }
    const label = `[${++this.count}] `;
    const start = lines.slice(0, sourceLinesShown).join(`\n${' '.repeat(label.length)}`);
    this.printLine(process.stderr, `\n\x1b[36m${label}${start}${lines.length > sourceLinesShown ? ' …' : ''}\x1b[0m`);
  }

  printOutput(output: Output): void {
    if (output.output_type === 'stream') {
      (output.name === 'stderr' ? process.stderr : process.stdout).write(output.text);
      this.atLineStart = output.text.endsWith('\n');
    } else if (output.output_type === 'error') this.printLine(process.stderr, output.traceback.join('\n'));
    else if (output.data['text/plain']) this.printLine(process.stdout, textOf(output.data['text/plain']));
  }

  /** Prints a notebook's summary line in a batch, and under it what went wrong. */
  printResult(result: NotebookResult): void {
    const { file, host, cells, problem } = result;
    const passed = cells.filter((cell) => cell.status === 'passed').length;
    const seconds = formatSeconds(cells.reduce((sum, cell) => sum + cell.seconds, 0));
    const verdict = hasFailed(result) ? '\x1b[31mFAIL\x1b[0m' : '\x1b[32mok\x1b[0m  ';
    const tally = cells.length > 0 ? `: ${passed} of ${counted(cells.length, 'cell')} in ${seconds}` : '';
    const errors = cells.flatMap(({ error }) => (error ? [`${error.ename}: ${error.evalue}`] : []));
    const lines = [...errors, ...(problem ? [problem.message, ...problem.details] : [])].flatMap((text) =>
      text.split('\n'),
    );
    this.printLine(
      process.stdout,
      [`${verdict} ${file}${tally}${host ? ` on ${host}` : ''}`, ...lines].join('\n     '),
    );
  }

  private printLine(stream: NodeJS.WriteStream, text: string): void {
    const coloured = stream.isTTY && stream.hasColors();
    stream.write(`${this.atLineStart ? '' : '\n'}${coloured ? text : stripVTControlCharacters(text)}\n`);
    this.atLineStart = true;
  }
}

/** Answers a cell's prompts from this process's stdin, which is left unread until a cell asks. */
export function stdinLines(): ((prompt: string) => Promise<string | null>) | undefined {
  if (!isatty(0) && fstatSync(0).isCharacterDevice()) return undefined;
  let lines: AsyncIterator<string> | undefined;
  return async (prompt) => {
    process.stdout.write(prompt);
    lines ??= createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity })[Symbol.asyncIterator]();
    const line = await lines.next();
    return line.done ? null : line.value;
  };
}
