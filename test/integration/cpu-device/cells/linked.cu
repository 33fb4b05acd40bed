#include <cublas_v2.h>

extern __device__ int base;
__device__ int twice(int);

__global__ void print() {
  base++;
  printf("main %d\n", twice(4));
}

int main() {
  print<<<1, 1>>>();
  float two = 2, *x;
  cudaMalloc(&x, 10 * sizeof(float));
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSscal(handle, 11, &two, x, 1);
  cudaDeviceSynchronize();
}
