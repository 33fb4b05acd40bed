// Node compiles code when it is first called, which makes a kernel's first cell several times as slow as an unchanged
// cell should be. So a kernel that has nothing to do yet runs a small program, unseen and in a notebook of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { Hub } from './hub.js';
import type { Rig } from '../device/device.js';
import { Rigs } from '../device/devices.js';

const quietMilliseconds = 300;
/** Regular expressions and busy functions are compiled a second time. */
const runs = 3;

const program = `#include <stdio.h>
__global__ void scale(int n, float* values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] = values[i] * i + 1;
}
int main() {
  float host[32] = {}, *values;
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  scale<<<1, 32>>>(32, values);
  cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
  printf("%g\\n", host[0]);
}`;

/** Gives way at once when `signal` aborts. */
export async function practise(rig: Rig, signal: AbortSignal): Promise<void> {
  await sleep(quietMilliseconds, undefined, { signal, ref: false });
  const hub = new Hub([], '/', new Rigs(rig));
  hub.cwd = hub.folder;
  try {
    for (let run = 0; run < runs; run++) await hub.execute(program, { code: program, count: 1, signal, emit() {} });
  } finally {
    await hub.dispose();
  }
}
