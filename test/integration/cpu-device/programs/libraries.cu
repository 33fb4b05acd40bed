// cuBLAS on whole numbers, which every order of adding leaves exact, and cuRAND's host and device generators.
#include <cublas_v2.h>
#include <curand.h>
#include <curand_kernel.h>

#include <cstdio>

template <class T>
T* numbers(int count, int seed) {
  T* values;
  cudaMallocManaged(&values, count * sizeof(T));
  for (int i = 0; i < count; i++) values[i] = T(float((i * 7 + seed * (i / 3)) % 9 - 4));
  return values;
}

template <class T>
void print(const char* name, int status, const T* values, int count) {
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < count; i++) sum += double(float(values[i])) * (i % 13 + 1);
  printf("%s %d %.10g\n", name, status, sum);
}

__global__ void draw(unsigned* out) {
  curandState xorwow;
  curandStatePhilox4_32_10_t philox;
  curand_init(7, threadIdx.x, 3, &xorwow);
  curand_init(7, threadIdx.x, 3, &philox);
  out[threadIdx.x] = (curand(&xorwow) ^ curand(&philox)) >> 12;
}

int main() {
  cublasHandle_t h;
  cublasCreate(&h);
  const int m = 150, n = 101, k = 70, all = 160 * 160;
  float two = 2, minus = -1, zero = 0, result;
  float *a = numbers<float>(all, 1), *b = numbers<float>(all, 2), *c = numbers<float>(all, 3);
  for (auto opA : {CUBLAS_OP_N, CUBLAS_OP_T})
    for (auto opB : {CUBLAS_OP_N, CUBLAS_OP_T})
      print("sgemm", cublasSgemm(h, opA, opB, m, n, k, &two, a, 155, b, 111, &minus, c, 152), c, all);
  print("batched", cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_T, 5, 6, 7, &two, a, 5, 40, b, 6, 50, &zero, c, 5, 30, 4), c, 120);
  print("sgemv", cublasSgemv(h, CUBLAS_OP_N, m, k, &two, a, 155, b, 2, &minus, c, 1), c, m);
  print("sgemv", cublasSgemv(h, CUBLAS_OP_T, m, k, &two, a, 155, b, -1, &zero, c, 3), c, 3 * k);
  print("saxpy", cublasSaxpy(h, 100, &two, a, -2, c, 3), c, 300);
  print("sscal", cublasSscal(h, 100, &minus, c, 2), c, 200);
  print("sger", cublasSger(h, 20, 30, &two, a, 1, b, 2, c, 25), c, 750);
  print("sgeam", cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, 20, 30, &two, a, 31, &minus, b, 22, c, 20), c, 600);
  print("sdot", cublasSdot(h, 1000, a, 1, b, 2, &result), &result, 1);
  print("sasum", cublasSasum(h, 1000, a, 3, &result), &result, 1);
  int place;
  print("isamax", cublasIsamax(h, 600, c, 1, &place), &place, 1);

  double half = 0.5, *x = numbers<double>(all, 4), *y = numbers<double>(all, 5), *z = numbers<double>(all, 6);
  print("dgemm", cublasDgemm(h, CUBLAS_OP_N, CUBLAS_OP_T, m, n, k, &half, x, m, y, n, &half, z, m), z, all);
  __half *p = numbers<__half>(all, 7), *q = numbers<__half>(all, 8);
  print("gemmEx", cublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_N, 32, 24, 16, &two, p, CUDA_R_16F, 32, q, CUDA_R_16F, 16, &zero, c, CUDA_R_32F, 32, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT), c, 768);
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  print("ddot", cublasDdot(h, 500, x, 1, y, 1, z), z, 1);
  print("daxpy", cublasDaxpy(h, 500, z, x, 1, y, 1), y, 500);
  cublasDestroy(h);

  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(generator, 1234);
  print("uniform", curandGenerateUniform(generator, c, 10), c, 1);
  print("uniform", curandGenerateUniform(generator, c, 10000), c, 10000);
  curandSetGeneratorOffset(generator, 5000);
  print("offset", curandGenerateUniform(generator, c, 9000), c, 9000);
  curandSetGeneratorOffset(generator, 0);
  print("double", curandGenerateUniformDouble(generator, z, 9000), z, 9000);
  curandDestroyGenerator(generator);

  unsigned* drawn = numbers<unsigned>(40, 0);
  draw<<<1, 40>>>(drawn);
  print("device", 0, drawn, 40);
}
