// Where a cell's time goes. The session runs in this process, since a kernel does not report its steps.
import { createSession } from '../../dist/app.js';
import { Builder } from '../../dist/toolchain/builder.js';
import { median, printTable, secondsFor } from '../support/measure.js';
import { nextEdit } from './cells.js';

const steps = ['preprocess', 'slice', 'cudafe++', 'cicc', 'ptxas', 'fatbinary', 'gcc', 'as', 'ld', 'store'];

/** `cells` are each a title, a cell to run first, and the cell for an edit. `rest` lets the machine fall idle. */
export async function printBreakdown(cells, folder, rounds, rest) {
  let last;
  const { build } = Builder.prototype;
  Builder.prototype.build = async function (...args) {
    return (last = await build.apply(this, args));
  };
  const rows = [];
  for (const [title, setup, cellFor] of cells) {
    const session = createSession(folder);
    let count = 0;
    const run = async (code) => {
      const { status, evalue } = await session.execute({
        code,
        count: ++count,
        signal: new AbortController().signal,
        emit() {},
      });
      if (status !== 'ok') throw new Error(evalue);
    };
    await run(setup);
    const samples = [];
    for (let round = -2; round < rounds; round++) {
      await rest();
      const seconds = await secondsFor(() => run(cellFor(nextEdit())));
      if (round >= 0)
        samples.push([...steps.map((step) => last.steps?.[step] ?? 0), last.seconds, seconds - last.seconds]);
    }
    await session.dispose();
    rows.push([title, ...samples[0].map((_, column) => (1000 * median(samples.map((row) => row[column]))).toFixed(0))]);
  }
  Builder.prototype.build = build;
  console.log('Milliseconds by step. cudafe++ and gcc run beside cicc, ptxas and fatbinary.\n');
  printTable(['cell', ...steps, 'whole build', 'the rest'], rows);
}
