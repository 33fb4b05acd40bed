import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openNotebook } from '../../support/notebook.js';

const items = [
  { defines: '#define SCALE 3' },
  { defines: 'constexpr int N = 8;' },
  { defines: 'struct Acc { int sum = 0; void add(int x) { sum += x * SCALE; } };' },
  { defines: 'template <class T> __global__ void iota(T *p, T from) { p[threadIdx.x] = from + threadIdx.x; }' },
  { defines: 'int ticket() { static int t; return ++t; }' },
  { runs: 'Acc acc;' },
  { runs: 'int *d, h[N];' },
  { runs: 'cudaMalloc(&d, sizeof h);' },
  { runs: 'iota<<<1, N>>>(d, ticket());' },
  { runs: 'auto fetch = [&] { cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost); };' },
  { runs: 'fetch();' },
  { runs: 'for (int x : h) acc.add(x);' },
  { runs: 'const int total = acc.sum + ticket();' },
  { runs: 'printf("%d %d\\n", total, ticket());' },
];

test('where items are cut into cells, and running definitions twice, change nothing', async () => {
  const choices = fc.array(fc.boolean(), { minLength: items.length, maxLength: items.length });
  await fc.assert(
    fc.asyncProperty(choices, fc.nat(items.length), async (cuts, repeatAt) => {
      const cells = [''];
      items.forEach(({ defines, runs }, i) => {
        if (i === repeatAt)
          cells.push(
            items
              .slice(0, i)
              .flatMap((item) => item.defines ?? [])
              .join('\n'),
            '',
          );
        cells[cells.length - 1] += `${defines ?? runs}\n`;
        if (cuts[i]) cells.push('');
      });
      const { stdout } = await openNotebook().run(...cells.filter(Boolean));
      expect(stdout).toBe('110 3\n');
    }),
    { seed: 5, numRuns: 3, endOnFailure: true },
  );
});
