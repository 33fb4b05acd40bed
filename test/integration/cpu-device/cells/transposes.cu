__global__ void naive(const float* in, float* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int padding>
__global__ void tiled(const float* in,
                      float* out, int n) {
  __shared__ float tile[32][32 + padding];
  int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];
}

int n = 1024;
float *a, *b;
cudaMalloc(&a, n * n * sizeof(float));
cudaMallocManaged(&b, n * n * sizeof(float));
cudaMemset(a, 1, n * n * sizeof(float));
dim3 grid(n / 32, n / 32), block(32, 32);
