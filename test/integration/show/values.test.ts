import { beforeAll, describe, expect, it } from 'vitest';
import { sharedNotebook } from './outputs.js';

const notebook = sharedNotebook();

const setUp = `#include <cuda_fp16.h>
#include <cuda_bf16.h>
struct Body { float mass; float3 position; };
typedef struct { int id; float weight; } Item;
template <class T, int N = 2> struct Row { T cells[N]; };
struct Charged : Body { int mass; };
struct Outer { struct Inner { int q; } inner; const char* name; float* p; };
struct Timing { std::string name; double ms; };
struct Printed { int v; };
std::ostream& operator<<(std::ostream& out, const Printed& p) { return out << "#" << p.v; }
class Closed { int secret = 1; };
enum class Mode { fast, exact };
__device__ int counter = 7;
__constant__ float weights[3] = {0.5f, 0.25f, 0.125f};
int h[4] = {11, 22, 33, 44};
int *d, *gone, *pinned, *managed;
cudaMalloc(&d, sizeof h);
cudaMemcpy(d, h, sizeof h, cudaMemcpyHostToDevice);
cudaMallocHost(&pinned, 8); pinned[0] = 1; pinned[1] = 2;
cudaMallocManaged(&managed, 8); managed[0] = 3; managed[1] = 4;
cudaMalloc(&gone, 1 << 22); cudaFree(gone);
int* heap = (int*)calloc(3, sizeof(int));
float* fresh = new float[2]{1.5f, 2};
float matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};`;

/** For an array, the line of its values. */
const values: Record<string, string | RegExp> = {
  '0.1f + 0.2f': '0.3',
  '0.1 + 0.2': '0.30000000000000004',
  '1.5L': '1.5',
  '1ull << 63': '9223372036854775808',
  '(unsigned char)200': '200',
  "'a'": "'a'",
  '__float2half(0.1f)': '0.1',
  '__float2bfloat16(3.14f)': '3.14',
  '__floats2half2_rn(1, 2)': '(1, 2)',
  'dim3(2, 3)': '(2, 3, 1)',
  '"text"': '"text"',
  'std::string("a\\nb")': '"a\\nb"',
  nullptr: 'nullptr',
  'Mode::exact': 'Mode::exact',
  cudaMemcpyHostToDevice: 'cudaMemcpyHostToDevice',
  cudaErrorIllegalAddress: 'cudaErrorIllegalAddress',
  'Body{2, {0, 1, 0}}': 'Body{mass: 2, position: (0, 1, 0)}',
  'Item{1, 2.5f}': 'Item{id: 1, weight: 2.5}',
  'Row<float>{1, 2}': 'Row<float>{cells: [1, 2]}',
  'Charged{{1, {2, 3, 4}}, 5}': 'Charged{mass: 1, position: (2, 3, 4), mass: 5}',
  'Outer{{1}, "a", nullptr}': 'Outer{inner: Outer::Inner{q: 1}, name: "a", p: nullptr}',
  'Printed{3}': '#3',
  'Closed{}': '<Closed>',
  'std::vector<Timing>{{"a", 1.5}}': '[Timing{name: "a", ms: 1.5}]',
  'std::make_tuple(1, 2.5, "c")': '(1, 2.5, "c")',
  'std::map<std::string, int>{{"a", 1}}': '{"a": 1}',
  'std::optional<int>{}': 'nullopt',
  'std::complex<float>(1, 2)': '(1,2)',
  'std::chrono::milliseconds(5)': '5 ms',
  'std::vector<int>{}': '[]',
  'std::vector<bool>{true, false}': '[true, false]',
  'std::vector<std::vector<int>>{{1, 2}, {3}}': '[[1, 2], [3]]',
  'std::vector<std::vector<int>>{{1, 2}, {3, 4}}': /^int\[2\]\[2\][^]*\[\[1, 2\],\n \[3, 4\]\]$/,
  matrix: /^float\[2\]\[3\] in host memory, 24 B\nmin 1, max 6, mean 3.5/,
  h: '[11, 22, 33, 44]',
  d: /^int\[4\] in device memory, 16 B\nmin 11, max 44, mean 27.5, .*\n\[11, 22, 33, 44\]$/,
  'd + 1': '[22, 33, 44]',
  'd[2]': '33',
  '(void*)d': /^\(void\*\) 0x\w+, 16 B of device memory$/,
  counter: '7',
  weights: '[0.5, 0.25, 0.125]',
  pinned: '[1, 2]',
  managed: '[3, 4]',
  'heap + 1': /^int\[2\] in host memory[^]*all zero\n\[0, 0\]$/,
  fresh: '[1.5, 2]',
  '&h[1]': /→ 22\nThe extent of this host memory is unknown/,
  gone: /in no live allocation/,
};

describe('a value', () => {
  let outputs;
  const call = (expression: string) => `icuda::show(${expression})`;
  beforeAll(async () => {
    ({ outputs } = await notebook.outputsOf(setUp, Object.keys(values).map(call)));
  });

  it.each(Object.entries(values))('%s', (expression, wanted) => {
    const text = outputs.get(call(expression))?.['text/plain'];
    if (typeof wanted === 'string') expect(text.split('\n').at(-1)).toBe(wanted);
    else expect(text).toMatch(wanted);
  });
});

it.each([
  ['void nothing() {}\nnothing()', undefined],
  ['std::cout << "streams are not values" << std::endl', undefined],
  ['struct { unsigned low : 3, high : 5; } bits{1, 2};\nbits.high', '2'],
])('shows the last expression of %j as %s', async (code, value) => {
  expect((await notebook.run(code)).value).toBe(value);
});

it("shows Thrust's vectors, references and pointers", async () => {
  const calls = ['icuda::show(tv)', 'icuda::show(tv[1])', 'icuda::show(tv.data() + 1)'];
  const { outputs } = await notebook.outputsOf(
    '#include <thrust/device_vector.h>\nthrust::device_vector<int> tv(3, 7);',
    calls,
  );
  expect([...outputs.values()].map((data) => data?.['text/plain'].split('\n').at(-1))).toEqual([
    '[7, 7, 7]',
    '7',
    '[7, 7]',
  ]);
});
