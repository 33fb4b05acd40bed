// wmma and mma in each type and shape, on values that round, and the asynchronous copies that feed them.
#include <cuda_awbarrier_primitives.h>
#include <cuda_bf16.h>
#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include <cstdio>

using namespace nvcuda::wmma;

template <class T>
__device__ T value(int i, int seed) {
  unsigned bits = (i + seed * 1000) * 2654435761u;
  if constexpr (std::is_integral_v<T>) return T(int(bits) >> 24);
  else return T(float(int(bits) >> 12) / float(1 << (16 + bits % 5)));
}

template <int M, int N, int K, class In, class Out, class Layout, class Stored = In>
__global__ void product(double* out) {
  __shared__ __align__(128) Stored a[1024], b[1024];
  __shared__ __align__(128) Out c[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) a[i] = value<Stored>(i, 1), b[i] = value<Stored>(i, 2), c[i] = value<Out>(i, 3);
  __syncthreads();
  fragment<matrix_a, M, N, K, In, Layout> left;
  fragment<matrix_b, M, N, K, In, col_major> right;
  fragment<accumulator, M, N, K, Out> sum;
  load_matrix_sync(left, a, 32);
  load_matrix_sync(right, b, 32);
  load_matrix_sync(sum, c, 32, mem_row_major);
  mma_sync(sum, left, right, sum);
  sum.x[1] = Out(threadIdx.x);
  __syncthreads();
  store_matrix_sync(c, sum, 32, mem_col_major);
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += 32) out[i] = double(c[i]);
}

__global__ void byHand(double* out) {
  __shared__ __align__(16) half tile[24][16];
  for (int i = threadIdx.x; i < 384; i += 32) tile[i / 16][i % 16] = value<half>(i, 4);
  __syncthreads();
  unsigned a[4], b[2], lane = threadIdx.x;
  unsigned ofA = __cvta_generic_to_shared(&tile[lane % 16][lane / 16 * 8]), ofB = __cvta_generic_to_shared(&tile[8 + lane % 16][8]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(ofA) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(b[0]), "=r"(b[1]) : "r"(ofB) : "memory");
  float c[4] = {1, 2, 3, 4};
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  for (int i = 0; i < 4; i++) out[4 * lane + i] = c[i];
}

__global__ void staged(double* out) {
  __shared__ __align__(16) double tile[256];
  __shared__ __mbarrier_t barrier;
  if (threadIdx.x == 0) __mbarrier_init(&barrier, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 2; round++) {
    __pipeline_memcpy_async(tile + 2 * threadIdx.x, out + 2 * threadIdx.x + 256 * round, 16, threadIdx.x % 3 ? 0 : 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __mbarrier_token_t token = __mbarrier_arrive(&barrier);
    while (!__mbarrier_test_wait(&barrier, token)) continue;
    out[512 + 128 * round + threadIdx.x] = tile[255 - threadIdx.x];
    __syncthreads();
  }
}

void run(const char* name, void (*kernel)(double*), int threads = 32) {
  static double* out;
  if (!out) cudaMallocManaged(&out, 1024 * sizeof(double));
  for (int i = 0; i < 1024; i++) out[i] = i;
  kernel<<<1, threads>>>(out);
  cudaError_t error = cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < 1024; i++) sum += out[i] * (i % 29 + 1);
  printf("%s %d %.17g\n", name, error, sum);
}

#define RUN(...) run(#__VA_ARGS__, product<__VA_ARGS__>)

int main() {
  RUN(16, 16, 16, half, float, row_major);
  RUN(16, 16, 16, half, half, col_major);
  RUN(32, 8, 16, half, float, col_major);
  RUN(8, 32, 16, half, float, row_major);
  RUN(8, 32, 16, half, half, row_major);
  RUN(16, 16, 16, nv_bfloat16, float, row_major);
  RUN(32, 8, 16, nv_bfloat16, float, row_major);
  RUN(16, 16, 8, precision::tf32, float, row_major, float);
  RUN(8, 8, 4, double, double, row_major);
  RUN(16, 16, 16, signed char, int, row_major);
  RUN(8, 32, 16, unsigned char, int, col_major);
  run("mma", byHand);
  run("staged", staged, 128);
}
