// What showing a 1 GiB device array costs, beside copying it to the host: `npm run bench show`.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { formatBytes, formatSeconds } from '../dist/render/units.js';
import { startKernel } from './support/kernel.js';
import { describeHost, median, printTable, temporaryFolder } from './support/measure.js';

const targets = { seconds: 0.5, memory: 100e6, output: 200e3 };
const rounds = 3;

// Noise is the worst case for the size of a picture.
const setUp = `const size_t count = 1 << 28;
float* data;
cudaMalloc(&data, count * sizeof(float));
{
  std::vector<float> noise((1 << 20) + 7);
  for (float& value : noise) value = rand() / float(RAND_MAX);
  for (size_t at = 0; at < count; at += noise.size())
    cudaMemcpy(data + at, noise.data(), std::min(noise.size(), count - at) * sizeof(float), cudaMemcpyHostToDevice);
}
cudaDeviceProp properties;
cudaGetDeviceProperties(&properties, 0);
puts(properties.name);`;

const cases = {
  'a line': 'icuda::show(data, count);',
  'a matrix': 'icuda::show(data, 16384, 16384);',
  'three dimensions': 'icuda::show(data, 256, 1024, 1024);',
  'float4 by field': 'icuda::show((float4*)data, 8192, 8192);',
};
const baseline =
  '{ std::vector<float> copy(count); cudaMemcpy(copy.data(), data, count * 4, cudaMemcpyDeviceToHost); }';

function descendants(pid) {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.flatMap((child) => [child, ...descendants(child)]);
}

function bytesOf(pid, field) {
  return 1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0);
}

/** The memory is the rise of each process's peak over what it held before, added up. */
async function measure(kernel, code) {
  const pids = descendants(process.pid).filter((pid) =>
    /icuda-worker|main\.js\0kernel/.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8')),
  );
  if (pids.length < 2) throw new Error('The Jupyter kernel and its worker were not both found.');
  for (const pid of pids) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = pids.map((pid) => bytesOf(pid, 'VmRSS'));
  const { seconds, messages } = await kernel.run(code);
  const memory = pids.reduce((total, pid, i) => total + Math.max(0, bytesOf(pid, 'VmHWM') - before[i]), 0);
  const outputs = messages.filter(({ type }) => type === 'display_data').map(({ content }) => content.data);
  if (code !== baseline && !outputs.some((data) => data['text/html']?.includes('<img')))
    throw new Error(`No picture was drawn by ${code}`);
  return { seconds, memory, output: Buffer.byteLength(JSON.stringify(outputs)) };
}

const kernel = await startKernel(temporaryFolder());
try {
  const device = (await kernel.run(setUp)).messages.find(({ type }) => type === 'stream').content.text.trim();
  console.log(`${device}; ${describeHost()}. Whole cells, from request to reply: the first run compiles.\n`);
  const rows = [];
  for (const [name, code] of [...Object.entries(cases), ['baseline: copy it to the host', baseline]]) {
    const runs = [];
    for (let round = 0; round <= rounds; round++) runs.push(await measure(kernel, code));
    const seconds = median(runs.slice(1).map((run) => run.seconds));
    const [memory, output] = ['memory', 'output'].map((key) => Math.max(...runs.map((run) => run[key])));
    const isSlow = seconds > targets.seconds && !/cpu/i.test(device);
    const misses = code !== baseline && (isSlow || memory > targets.memory || output > targets.output);
    if (misses) process.exitCode = 1;
    rows.push([
      name,
      ...[runs[0].seconds, seconds].map(formatSeconds),
      ...[memory, output].map(formatBytes),
      misses ? 'missed' : '',
    ]);
  }
  printTable(['1 GiB as', 'first run', 'again', 'added memory', 'output', 'target'], rows);
} finally {
  await kernel.stop();
}
