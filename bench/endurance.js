// A long notebook, a million launches, and what an idle kernel costs: `npm run bench endurance [CELLS]`.
import { setTimeout } from 'node:timers/promises';
import { probeGpu } from '../dist/device/gpu/probe.js';
import { formatBytes, formatCount, formatSeconds } from '../dist/render/units.js';
import { familyBytes } from './support/family.js';
import { startKernel } from './support/kernel.js';
import { describeHost, median, printTable, temporaryFolder } from './support/measure.js';

const cells = Math.max(50, Number(process.argv[2] ?? 1000));
const tenth = Math.round(cells / 10);
const maxSlowdown = 1.2;
/** Keeps every cell out of the build cache. */
const salt = Date.now() % 1e6;

const kinds = [
  (i) => `__device__ int step(int x) { return x + ${i}; }`,
  (i) => `__global__ void apply(int *p) { *p = step(${i}); }\napply<<<1, 1>>>(d);`,
  (i) => `std::vector<int> data(10000, ${i});`,
  (i) => `struct Record { int cells[${1 + (i % 3)}]; };\nRecord record{{${i}}};`,
  (i) => `int weigh(int x) { return x % ${i}; }\ntotal += weigh(data[0] + record.cells[0]);\ntotal`,
];

async function freeOnGpu() {
  const probe = process.env.ICUDA_DEVICE === 'cpu' ? undefined : await probeGpu();
  return probe?.devices?.reduce((sum, { freeBytes = 0 }) => sum + freeBytes, 0);
}

const freeBefore = await freeOnGpu();
const kernel = await startKernel(temporaryFolder());
const memory = [];
async function noteMemory(when) {
  await setTimeout(3000);
  const [host, free] = [familyBytes(), await freeOnGpu()];
  memory.push([when, formatBytes(host), free === undefined ? '' : formatBytes(freeBefore - free)]);
}

try {
  console.log(`${describeHost()}\n`);
  await kernel.run('int *d; long total = 0; cudaMalloc(&d, 4);');
  // Headers are prepared in the background, which would flatter the last cells.
  for (let i = 1; i <= 4 * kinds.length; i++) await kernel.run(kinds[(i - 1) % kinds.length](salt + cells + i));
  await noteMemory('idle, after a few cells');

  const times = [];
  for (let i = 0; i < cells; i++) {
    times.push((await kernel.run(kinds[i % kinds.length](salt + i + 1))).seconds);
    if ((i + 1) % tenth === 0)
      console.error(`${i + 1} cells, lately ${formatSeconds(median(times.slice(-tenth)))} each`);
    if ([tenth, cells / 2, cells].includes(i + 1)) await noteMemory(`after ${formatCount(i + 1)} cells`);
  }
  await kernel.run('for (int i = 0; i < 1000000; i++) apply<<<1, 1>>>(d);');
  await noteMemory('after a million launches in one cell');

  // Kind by kind, since the kinds differ more than the times may.
  const typical = (some) =>
    kinds.reduce((sum, _, k) => sum + median(some.filter((_, i) => i % kinds.length === k)), 0) / kinds.length;
  const [first, last] = [typical(times.slice(0, tenth)), typical(times.slice(-tenth))];
  if (!(last / first <= maxSlowdown)) process.exitCode = 1;
  printTable(
    ['', `first ${tenth}`, `last ${tenth}`, 'ratio', 'at most'],
    [['time for a cell', formatSeconds(first), formatSeconds(last), (last / first).toFixed(2), maxSlowdown]],
  );
  printTable(['memory of all processes', 'host', 'GPU'], memory);
} finally {
  await kernel.stop();
}
