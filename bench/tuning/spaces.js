// The spaces on which the search is tried. Each has been measured whole on a GPU: NAME.csv holds the times.
import { readFileSync } from 'node:fs';
import { parseParameters, Space } from '../../dist/features/tuning/space.js';

const cellOf = (notebook, word) => {
  const { cells } = JSON.parse(
    readFileSync(new URL(`../../notebooks/tuning/${notebook}.ipynb`, import.meta.url), 'utf8'),
  );
  return cells.map(({ source }) => source.join('')).find((source) => source.includes(word));
};

export const spaces = {
  sgemm: {
    setUp: () => [cellOf('sgemm', 'cudaDeviceProp gpu'), cellOf('sgemm', 'bool fits')],
    values: 'BM=32..256*2 BN=32..256*2 BK=4..32*2 TM=4..16*2 TN=4..16*2',
    where: 'fits(n, BM, BN, BK, TM, TN)',
    launch: 'blocked<BM, BN, BK, TM, TN><<<dim3(n / BN, n / BM), BM / TM * (BN / TN)>>>(n, A, B, C);',
  },

  convolution: {
    setUp: () => [
      `constexpr int SIDE = 2048, FILTER = 9, PITCH = SIDE + 2048;
      __constant__ float weights[FILTER][FILTER];
      template <int WIDE, int TALL, bool SHARED> __global__ void convolve(const float* in, float* out) {
        extern __shared__ float tile[];
        int width = blockDim.x * WIDE, height = blockDim.y * TALL, left = blockIdx.x * width, top = blockIdx.y * height;
        int pitch = SHARED ? width + FILTER - 1 : PITCH;
        const float* from = in + top * PITCH + left;
        if (SHARED) {
          for (int y = threadIdx.y; y < height + FILTER - 1; y += blockDim.y)
            for (int x = threadIdx.x; x < pitch; x += blockDim.x) tile[y * pitch + x] = from[y * PITCH + x];
          __syncthreads();
        }
        const float* mine = (SHARED ? tile : from) + threadIdx.y * TALL * pitch + threadIdx.x;
        float sums[TALL][WIDE] = {};
        for (int i = 0; i < FILTER; i++)
      #pragma unroll
          for (int j = 0; j < FILTER; j++)
            for (int y = 0; y < TALL; y++)
              for (int x = 0; x < WIDE; x++) sums[y][x] += weights[i][j] * mine[(y + i) * pitch + x * blockDim.x + j];
        for (int y = 0; y < TALL; y++)
          for (int x = 0; x < WIDE; x++)
            out[(top + threadIdx.y * TALL + y) * PITCH + left + x * blockDim.x + threadIdx.x] = sums[y][x];
      }
      float *image, *filtered;
      for (float** array : {&image, &filtered}) cudaMalloc(array, 4 * PITCH * PITCH), cudaMemset(*array, 0x3c, 4 * PITCH * PITCH);`,
    ],
    values: 'X=8..256*2 Y=1..32*2 WIDE=1..4 TALL=1..8*2 SHARED=0,1',
    where: 'X * Y >= 32 && X * Y <= 1024',
    launch: `convolve<WIDE, TALL, SHARED><<<dim3((SIDE - 1) / (X * WIDE) + 1, SIDE / (Y * TALL)), dim3(X, Y),
      SHARED * 4 * (X * WIDE + FILTER - 1) * (Y * TALL + FILTER - 1)>>>(image, filtered);`,
  },

  transpose: {
    setUp: () => [
      `constexpr int ORDER = 4096;
      __global__ void transpose(const float* in, float* out, int width, int height, int padding) {
        extern __shared__ float tile[];
        int left = blockIdx.x * width, top = blockIdx.y * height;
        for (int y = threadIdx.y; y < height; y += blockDim.y)
          for (int x = threadIdx.x; x < width; x += blockDim.x) tile[y * (width + padding) + x] = in[(top + y) * ORDER + left + x];
        __syncthreads();
        for (int x = threadIdx.y; x < width; x += blockDim.y)
          for (int y = threadIdx.x; y < height; y += blockDim.x) out[(left + x) * ORDER + top + y] = tile[y * (width + padding) + x];
      }
      float *matrix, *transposed;
      for (float** array : {&matrix, &transposed}) cudaMalloc(array, 4 * ORDER * ORDER), cudaMemset(*array, 0x3c, 4 * ORDER * ORDER);`,
    ],
    values: 'X=8..64*2 Y=2..32*2 WIDTH=8..128*2 HEIGHT=8..128*2 PADDING=0..2',
    where: 'X * Y >= 32 && X * Y <= 1024 && X <= WIDTH && Y <= HEIGHT && WIDTH * HEIGHT <= 8192',
    launch: `transpose<<<dim3(ORDER / WIDTH, ORDER / HEIGHT), dim3(X, Y), 4 * (WIDTH + PADDING) * HEIGHT>>>(
      matrix, transposed, WIDTH, HEIGHT, PADDING);`,
  },
};

export const recordingOf = (name) => new URL(`${name}.csv`, import.meta.url);

/** The space, what it was measured on, and seconds by point: Infinity for a variant that failed. */
export function readRecording(name) {
  const space = new Space(parseParameters(spaces[name].values));
  const [comment, , ...rows] = readFileSync(recordingOf(name), 'utf8').trim().split('\n');
  const times = rows.map((row) => {
    const fields = row.split(',');
    const variant = Object.fromEntries(space.parameters.map(({ name }, i) => [name, fields[i]]));
    return [space.pointOf(variant), Number(fields.at(-1)) / 1e6 || Infinity];
  });
  return { space, setting: comment.replace('# ', ''), times: new Map(times) };
}
