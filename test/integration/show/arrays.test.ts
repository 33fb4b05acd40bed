import { beforeAll, describe, expect, it } from 'vitest';
import { sharedNotebook } from './outputs.js';

const notebook = sharedNotebook();

const setUp = `template <class T> T* upload(const std::vector<T>& values) {
  T* copy;
  cudaMalloc(&copy, values.size() * sizeof(T));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}
template <class Edit> std::vector<float> edited(std::vector<float> values, Edit edit) {
  for (size_t i = 0; i < values.size(); i++) values[i] = edit(i, values[i]);
  return values;
}
struct Particle { float3 position; int id; };
const int side = 1200, count = side * side;
std::vector<float> ramp(count), noise(count), small{1, 2, 3, 4, 5, 6};
for (int i = 0; i < count; i++) ramp[i] = i, noise[i] = rand() % 1000;
float* onDevice = upload(ramp);
float* pitched;
size_t pitch;
cudaMallocPitch(&pitched, &pitch, 3 * sizeof(float), 2);
cudaMemcpy2D(pitched, pitch, small.data(), 12, 12, 2, cudaMemcpyHostToDevice);`;

const shows: Record<string, RegExp> = {
  'icuda::show(onDevice)':
    /^float\[1440000\] in device memory, 5.49 MiB\nmin 0, max 1439999, mean 7(19999.5|20000), std 415692\n\[0, 1, /,
  'icuda::show(noise, side, side)': /^float\[1200\]\[1200\] in host memory/,
  'icuda::show(noise, 100, 120, 120)': /^float\[100\]\[120\]\[120\]/,
  'icuda::show(upload(edited(ramp, [](int i, float x) { return i == count - 2 ? NAN : i % side == 7 ? INFINITY : x; })), side, side)':
    /1 NaN, at \[1199\]\[1198\]; 1,200 infinities, first at \[0\]\[7\]/,
  'icuda::show(std::vector<double>(5000))': /all zero/,
  'icuda::show(pitched)': /^float\[2\]\[3\] .* pitch [^]*\[\[1, 2, 3\],\n \[4, 5, 6\]\]$/,
  'icuda::show(small.data(), 2, 2, icuda::pitch(12))': /\[\[1, 2\],\n \[4, 5\]\]$/,
  'icuda::show((float2*)onDevice, 1000)': /x +0 +1998 +999 [^]*y +1 +1999 +1000 /,
  'icuda::show(upload<Particle>({{{1, 2, 3}, 4}, {{5, 6, 7}, 8}}))':
    /\{position.x: 1, position.y: 2, position.z: 3, id: 4\}[^]*id +4 +8 +6 /,
  'icuda::image(onDevice, 20, 30)': /^grey image, 30 wide and 20 high\nBlack is 0 and white is 599/,
  'icuda::image(std::vector<uchar3>(6, {255, 0, 0}), 2, 3)': /^RGB image, 3 wide and 2 high$/,
  'icuda::plot(onDevice, 100)': /^Line plot of 100 points\n {2}y: 0 to 99$/,
  'icuda::plot(small, small, "a", onDevice, "b", 6, icuda::logY, icuda::axes("n", "ms"))':
    /n: 1 to 6\n {2}a: 1 to 6\n {2}b: 0 to 5$/,
  'icuda::plot((float2*)onDevice, 5000, icuda::scatter)': /^Scatter plot of 5,000 points/,
  'icuda::table("name", std::vector<std::string>{"<b>", "c"}, "ms", onDevice, 2)': /^name +ms\n<b> +0\nc +1$/,
  'icuda::html("<b>bold</b>", icuda::title("<i>"))': /^<i>\nbold$/,
};

const verdicts: Record<string, RegExp> = {
  'icuda::compare(onDevice, ramp)': /^identical in all 1,440,000 values$/,
  'icuda::compare(edited(small, [](int, float x) { return nextafterf(x, 9); }), small)':
    /by float rounding only\n.*ULP 1 at \[0\]/,
  'icuda::compare(edited(small, [](int, float x) { return x * 1.001f; }), small, 1e-2)': /within the tolerance/,
  'icuda::compare(std::vector<float>(6), small)': /6 of 6 values are wrong: the result is all zero/,
  'icuda::compare(edited(ramp, [](int i, float x) { return i < 1024 ? x : 0; }), onDevice)':
    /right only up to index 1023, and zero from 1024 on/,
  'icuda::compare(edited(ramp, [](int i, float) { return i % side * side + i / side; }), ramp, side, side)':
    /transposed, as a 1200 × 1200/,
  'icuda::compare(std::vector<int>{1, 4, 2, 5, 3, 6}, small, 3, 2)': /transposed/,
  'icuda::compare(noise.data() + 1, noise.data(), 5000)': /shifted by one/,
  'icuda::compare(edited(small, [](int, float x) { return 2 * x; }), small)': /the reference times 2/,
  'icuda::compare(edited(small, [](int i, float x) { return i == 2 ? NAN : x; }), small)':
    /NaN or infinity, first at \[2\]/,
  'icuda::compare(std::vector<long>{(1l << 60) + 1}, std::vector<long>{1l << 60})':
    /1152921504606846977, not 1152921504606846976/,
  'icuda::compare(edited(ramp, [](int i, float x) { return i % side < 1184 ? x : 0; }), ramp, side, side)':
    /never written, first at \[0\]\[1184\]/,
  'icuda::compare(pitched, small, 2, 3)': /^identical/,
  'icuda::compare(0.1f, 0.1)': /rounding/,
};

let drawn;
beforeAll(async () => {
  drawn = await notebook.outputsOf(setUp, [...Object.keys(shows), ...Object.keys(verdicts)]);
});

it.each(Object.entries({ ...shows, ...verdicts }))('%s', (call, wanted) => {
  const output = drawn.outputs.get(call);
  expect(output?.['text/plain']).toMatch(wanted);
  expect(output['text/html']).not.toMatch(/NaN[ ',]\d|undefined|<i>|<b><\/td/);
  expect(JSON.stringify(output).length).toBeLessThan(200_000);
});

it('fails the cell at the first wrong result, and lists its first mismatches', () => {
  const line = setUp.split('\n').length + Object.keys(shows).length + 4;
  expect(drawn.error).toMatchObject({
    ename: 'Mismatch',
    evalue: expect.stringContaining(`cell 1, line ${line}: 6 of 6`),
  });
  expect(drawn.error.traceback.join('\n')).toMatch(/index +got +want\n\[0\] +0 +1\n/);
});

it('updates an output in place, in a program too', async () => {
  const { events } = await notebook.run(
    'int main() { for (int i = 0; i < 3; i++) { int v[] = {i, 9}; icuda::plot(v, icuda::update("frame")); } }',
  );
  const frames = events.filter((event) => event.kind === 'display' && event.id);
  expect(frames).toHaveLength(3);
  expect(new Set(frames.map((frame) => 'id' in frame && frame.id)).size).toBe(1);
});

describe('a misuse is refused with its cause', () => {
  const misuses = [
    ['icuda::show(onDevice, count * sizeof(float))', 'but the array holds 1,440,000'],
    ['icuda::show((float*)nullptr, 3)', 'a null pointer'],
    ['icuda::show(small.data(), 1ul << 36)', 'past the end of readable memory'],
    ['icuda::show(onDevice, -1)', 'sizes of 1 or more'],
    ['icuda::compare(small, ramp)', '6 elements to compare with 1,440,000'],
    ['icuda::image(onDevice, 4, 4, 2)', '1, 3 or 4 channels'],
    ['icuda::plot(small, ramp)', '6 values of x'],
    ['icuda::table(small, icuda::logX)', 'no option icuda::logX'],
  ];
  // The same text each time, so that it is compiled once.
  const code = `switch (getchar() - '0') {\n${misuses.map(([call], i) => `case ${i}: ${call}; break;\n`).join('')}}`;

  it.each(misuses.map((misuse, i) => [...misuse, i]))('%s', async (_, cause, i) => {
    expect((await notebook.attempt(code, { input: [String(i)] })).error).toMatchObject({
      ename: 'UsageError',
      evalue: expect.stringContaining(cause),
    });
  });
});
