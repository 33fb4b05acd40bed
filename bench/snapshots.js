// What snapshots cost and save, beside replay in the same run: `npm run bench snapshots`.
import { setTimeout } from 'node:timers/promises';
import { formatSeconds } from '../dist/render/units.js';
import { startKernel } from './support/kernel.js';
import { describeHost, median, printTable, secondsFor, temporaryFolder } from './support/measure.js';

const allocating = (bytes) =>
  `size_t bytes = ${bytes}; unsigned char *d; cudaMalloc(&d, bytes); cudaMemset(d, 7, bytes);`;
const notebooks = {
  small: [allocating(1024)],
  '100 cells': [allocating(1024), ...Array.from({ length: 99 }, (_, i) => `int v${i} = ${i};`)],
  '2 s of set-up': [`${allocating(1024)} std::this_thread::sleep_for(std::chrono::seconds(2));`],
  '1 GiB': [allocating(2 ** 30)],
};
const read =
  '{ unsigned char last; cudaMemcpy(&last, d + bytes - 1, 1, cudaMemcpyDeviceToHost); printf("<%d>", last); }';

async function medianOf(rounds, work) {
  // The first round puts the cells in the cache.
  await work();
  const times = [];
  for (let round = 0; round < rounds; round++) {
    await setTimeout(500);
    times.push(await secondsFor(work));
  }
  return median(times);
}

async function measure(cells, snapshots) {
  const kernel = await startKernel(temporaryFolder());
  const check = async () => {
    const { text } = await kernel.run(read);
    if (!text.includes('<7>')) throw new Error(`state was lost: ${text}`);
  };
  try {
    for (const code of [`%config snapshots=${snapshots}`, ...cells]) await kernel.run(code);
    return {
      cached: await medianOf(21, check),
      rewrite: await medianOf(5, () => kernel.run('cudaMemset(d, 7, bytes);')),
      recovery: await medianOf(5, () => kernel.attempt('cudaMemset(d + bytes - 1, 0, 1); abort();').then(check)),
    };
  } finally {
    await kernel.stop();
  }
}

console.log(`${describeHost()}\nEach entry gives the time with snapshots, then with replay.\n`);
const rows = [];
for (const [name, cells] of Object.entries(notebooks)) {
  const both = [await measure(cells, 'on'), await measure(cells, 'off')];
  const pair = (key) => both.map((times) => formatSeconds(times[key])).join(', ');
  rows.push([name, ...['recovery', 'cached', 'rewrite'].map(pair)]);
}
printTable(['notebook', 'a crash, then a cell', 'a cached cell', 'a cell that writes all memory'], rows);
