// A %%tune of 100 variants beside running nvcc and the program for each. Target: 10 times as fast.
// The baseline is timed on 5 variants and scaled up; `npm run bench sweep 100` times all of them.
import { execFileSync } from 'node:child_process';
import { formatSeconds } from '../dist/render/units.js';
import { drawAtRandom, seededRandom } from '../dist/features/tuning/search.js';
import { parseParameters, Space } from '../dist/features/tuning/space.js';
import { startKernel } from './support/kernel.js';
import { printTable, secondsFor, temporaryFolder } from './support/measure.js';
import { needGpu } from './tuning/gpu.js';

const { nvcc } = await needGpu();
const sampled = Number(process.argv[2] ?? 5);

// The constant differs from run to run, so that no build comes from the cache.
const kernels = `
template <int PER, int UNROLL, int BOUND> __global__ void __launch_bounds__(BOUND) smooth(int n, const float* in, float* out) {
  for (int k = 0; k < PER; k++) {
    int i = (blockIdx.x * PER + k) * blockDim.x + threadIdx.x;
    float sum = 0;
#pragma unroll UNROLL
    for (int j = 0; j < 16; j++) sum += in[(i + j) & (n - 1)];
    if (i < n) out[i] = sum * ${1 + Math.random()}f;
  }
}`;
const setUp = `
int n = 1 << 20;
std::vector<float> host(n);
for (int i = 0; i < n; i++) host[i] = i % 100;
float *in, *out, *want;
for (float** array : {&in, &out, &want}) cudaMalloc(array, n * 4);
cudaMemcpy(in, host.data(), n * 4, cudaMemcpyHostToDevice);
smooth<1, 1, 256><<<n / 256, 256>>>(n, in, want);`;
const values = 'BLOCK=64..1024*2 PER=1..16*2 UNROLL=1..8*2';
const launch = (bound) => `smooth<PER, UNROLL, ${bound}><<<n / (BLOCK * PER), BLOCK>>>(n, in, out);`;

/** Checks the result and times 20 launches, as a script's program would. */
const program = `#include <cstdio>\n#include <vector>\n${kernels}
int main() { ${setUp} ${launch(1024)}
  std::vector<float> got(n);
  cudaMemcpy(got.data(), out, n * 4, cudaMemcpyDeviceToHost);
  cudaMemcpy(host.data(), want, n * 4, cudaMemcpyDeviceToHost);
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end), cudaEventRecord(start);
  for (int i = 0; i < 20; i++) ${launch(1024)}
  float milliseconds;
  cudaEventRecord(end), cudaEventSynchronize(end), cudaEventElapsedTime(&milliseconds, start, end);
  printf("%f\\n", milliseconds / 20);
  return got != host;
}`;

const folder = temporaryFolder();
const kernel = await startKernel(folder);
await kernel.run(kernels + setUp);

const space = new Space(parseParameters(values));
const points = drawAtRandom([...Array(space.size).keys()], sampled, seededRandom(1));
const some = await secondsFor(() => {
  for (const point of points) {
    const constants = Object.entries(space.variantAt(point)).map(
      ([name, value]) => `constexpr int ${name} = ${value};\n`,
    );
    execFileSync(nvcc(folder, constants.join('') + program));
  }
});
const baseline = (some / points.length) * space.size;

const rows = [[`nvcc and the program for each (${points.length} timed)`, space.size, formatSeconds(baseline), '']];
for (const [name, bound] of [
  ['%%tune, BLOCK only in the launch', 1024],
  ['%%tune, every variant its own kernel', 'BLOCK'],
]) {
  const { seconds, text } = await kernel.run(`%%tune ${values} --check "out, want"\n${launch(bound)}`);
  const [, builds] = /100 variants in .* from (\d+) builds\.\n/.exec(text.slice(text.lastIndexOf('100 variants')));
  rows.push([name, builds, formatSeconds(seconds), `${(baseline / seconds).toFixed(1)}×`]);
  if (baseline / seconds < 10) process.exitCode = 1;
}
await kernel.stop();
printTable([`${space.size} variants`, 'builds', 'time', 'speed-up'], rows);
