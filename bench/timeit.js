// %%timeit beside Nsight Compute's duration for the same launches. Target: within 5%, from 10 µs to 10 ms.
import { execFileSync } from 'node:child_process';
import { formatSeconds } from '../dist/render/units.js';
import { readRows } from '../dist/features/profile/counters.js';
import { startKernel } from './support/kernel.js';
import { median, printTable, temporaryFolder } from './support/measure.js';
import { needGpu } from './tuning/gpu.js';

const { toolkit, nvcc } = await needGpu();
const kernels = `
__global__ void triad(size_t n, const float* a, const float* b, float* c, int passes) {
  for (int pass = 0; pass < passes; pass++)
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) c[i] = a[i] + pass * b[i];
}
__global__ void arithmetic(float* c, int steps) {
  float x = threadIdx.x;
  for (int i = 0; i < steps; i++) x = x * 0.999f + 0.5f;
  c[blockIdx.x * blockDim.x + threadIdx.x] = x;
}`;
const setUp = `
float *a, *b, *c;
for (float** array : {&a, &b, &c}) cudaMalloc(array, 1 << 28), cudaMemset(*array, 0x3c, 1 << 28);`;
// Sized for an H200.
const launches = [
  ...[400, 1600, 6000, 60_000, 500_000].map((steps) => `arithmetic<<<2048, 256>>>(c, ${steps});`),
  ...['3 << 20, 1', '8 << 20, 1', '24 << 20, 1', '64 << 20, 4', '64 << 20, 32'].map(
    (size) => `triad<<<2048, 256>>>(${size.replace(',', ', a, b, c,')});`,
  ),
];

const folder = temporaryFolder();
const repeats = 7;
const loops = launches.map((launch) => `for (int i = 0; i < ${repeats}; i++) ${launch}`);
const program = nvcc(
  folder,
  `#include <initializer_list>\n${kernels}\nint main() { ${setUp} ${loops.join('\n')} return cudaDeviceSynchronize(); }`,
);

function ncuDurations(cacheControl) {
  const metric = 'gpu__time_duration.sum';
  const flags = ['--csv', '--page', 'raw', '--print-units', 'base', '--clock-control', 'none', '--metrics', metric];
  const log = execFileSync(toolkit.tool('ncu'), [...flags, '--cache-control', cacheControl, program], {
    encoding: 'utf8',
  });
  const all = readRows(log).map((row) => row.get(metric).replaceAll(',', '') / 1e9);
  if (all.length !== launches.length * repeats || !all.every((seconds) => seconds > 0))
    throw new Error(`ncu did not time every launch:\n${log}`);
  return launches.map((_, i) => median(all.slice(i * repeats, (i + 1) * repeats)));
}
const ncu = { warm: ncuDurations('none'), cold: ncuDurations('all') };

const kernel = await startKernel(folder);
await kernel.run(kernels + setUp);
const rows = [];
let worst = 0;
for (const [i, launch] of launches.entries()) {
  const row = [launch];
  for (const cache of ['warm', 'cold']) {
    const { text } = await kernel.run(`%%timeit --${cache} --time 100ms\n${launch}`);
    const [, figure, unit] = /median ([\d.]+) (µs|ms|s)/.exec(text);
    const seconds = figure * { µs: 1e-6, ms: 1e-3, s: 1 }[unit];
    const error = seconds / ncu[cache][i] - 1;
    if (ncu[cache][i] >= 10e-6) worst = Math.max(worst, Math.abs(error));
    row.push(formatSeconds(seconds), formatSeconds(ncu[cache][i]), `${(100 * error).toFixed(1)}%`);
  }
  rows.push(row);
}
await kernel.stop();

printTable(['launch', 'warm', 'ncu', 'difference', 'cold', 'ncu', 'difference'], rows);
console.log(`The largest difference from 10 µs up is ${(100 * worst).toFixed(1)}%. The target is 5%.`);
process.exitCode = Number(!(worst <= 0.05));
