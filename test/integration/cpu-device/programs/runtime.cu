// The statuses and results of runtime calls, right and wrong, that do not depend on which GPU it is.
#include <cooperative_groups.h>

#include <cstdio>
#include <vector>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))
#define LAUNCH(...) (cudaGetLastError(), __VA_ARGS__, cudaGetLastError())

__device__ int table[4] = {1, 2, 3, 4};
__managed__ int counter = 5;

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount + counter; }
__global__ void __launch_bounds__(64) bounded() {}

__global__ void rotate(int* values) {
  int mine = values[blockIdx.x];
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) values[(blockIdx.x + 1) % gridDim.x] = mine;
}

__global__ void useHeap(int* values) {
  int* own = new int[threadIdx.x + 1];
  own[threadIdx.x] = 2 * threadIdx.x;
  values[threadIdx.x] = own[threadIdx.x];
  delete[] own;
}

void print(const int* values) {
  int copy[4];
  cudaMemcpy(copy, values, sizeof copy, cudaMemcpyDefault);
  printf("%d %d %d %d\n", copy[0], copy[1], copy[2], copy[3]);
}

int main() {
  int *d, *other, host[64] = {9, 8, 7, 6}, amount = 10;
  cudaMalloc(&d, sizeof host);
  SHOW(cudaMalloc(&other, size_t{1} << 50));
  SHOW(cudaMalloc(&other, 0));
  SHOW(cudaFree(d + 1));
  SHOW(cudaFree(host));
  SHOW(cudaMemcpy(d, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d, host, sizeof host, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(d, host, 4, cudaMemcpyKind(9)));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(d + 1, host, sizeof host, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(d, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(d, 0, sizeof host + 1));
  SHOW(cudaMemcpyToSymbol(table, host, 20));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemcpyFromSymbol(host, table, 4, 0, cudaMemcpyHostToDevice));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaSetDevice(99));
  SHOW(LAUNCH(add<<<1, 1025>>>(d, 0)));
  SHOW(LAUNCH(add<<<0, 1>>>(d, 0)));
  SHOW(LAUNCH(add<<<dim3(1, 65536), 1>>>(d, 0)));
  SHOW(LAUNCH(add<<<1, dim3(1, 1, 65)>>>(d, 0)));
  SHOW(LAUNCH(add<<<1, 1, 49153>>>(d, 0)));
  SHOW(LAUNCH(bounded<<<1, 65>>>()));

  cudaEvent_t never, untimed;
  float milliseconds;
  cudaEventCreate(&never);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(untimed);
  SHOW(cudaEventQuery(never));
  SHOW(cudaEventElapsedTime(&milliseconds, never, never));
  SHOW(cudaEventElapsedTime(&milliseconds, untimed, untimed));

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  SHOW(cudaMalloc(&other, 4));
  SHOW(cudaStreamEndCapture(stream, &graph));

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&other, 16, stream);
  cudaMemcpyAsync(other, d, 16, cudaMemcpyDeviceToDevice, stream);
  add<<<1, 4, 0, stream>>>(other, 1);
  cudaMemcpyAsync(d, other, 16, cudaMemcpyDeviceToDevice, stream);
  cudaFreeAsync(other, stream);
  SHOW(cudaStreamEndCapture(stream, &graph));
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 2; i++) cudaGraphLaunch(executable, stream);
  print(d);

  void* arguments[] = {&d, &amount};
  cudaKernelNodeParams launch{(void*)add, 1, 4, 0, arguments};
  cudaMemsetParams clear{d, 0, 0, 4, 2, 1};
  cudaGraphNode_t first, second;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemsetNode(&first, graph, nullptr, 0, &clear);
  cudaGraphAddKernelNode(&second, graph, &first, 1, &launch);
  cudaGraphInstantiate(&executable, graph);
  amount = 100;
  SHOW(cudaGraphExecKernelNodeSetParams(executable, second, &launch));
  cudaGraphLaunch(executable, stream);
  print(d);

  SHOW(cudaLaunchCooperativeKernel((void*)rotate, 4, 96, arguments));
  print(d);
  SHOW(cudaLaunchCooperativeKernel((void*)rotate, 100000, 96, arguments));
  useHeap<<<1, 40>>>(d);
  print(d);

  std::vector<int> own(1024, 3);
  SHOW(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  cudaHostGetDevicePointer(&other, own.data(), 0);
  counter = 20;
  add<<<1, 4>>>(other, 1);
  cudaDeviceSynchronize();
  print(own.data());

  // A fault stays.
  SHOW(LAUNCH(add<<<1, 1>>>(nullptr, 0)));
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&other, 4));
  SHOW(cudaMemcpy(host, d, 4, cudaMemcpyDeviceToHost));
  SHOW(LAUNCH(add<<<1, 1>>>(d, 0)));
}
