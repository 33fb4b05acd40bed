__global__ void fill(float* out, int shift) {
  out[int(threadIdx.x) + shift] = 1;  // fill
}

__global__ void strided(float* values, int step) {
  __shared__ float tile[765];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x * step] = values[i * step];  // tile
  __syncthreads();
  if (i % 2) values[i + 2048] = tile[threadIdx.x] / tile[0];
}

__global__ void pick(int* out, int index) {
  int own[8];
  for (int i = 0; i < 8; i++) own[i] = out[0] + i;
  *out = own[index];  // local
}

__global__ void countDown(int* next) {
  if (threadIdx.x == 0) while (atomicCAS(next, blockIdx.x, blockIdx.x - 1) != blockIdx.x) continue;
  __syncthreads();
}

__global__ void takeTurns(volatile int* turn) {
  int mine = blockDim.x - 1 - threadIdx.x;
  while (*turn != mine) continue;
  *turn = mine + 1;
}

__global__ void reverse(int* out, bool waits) {
  __shared__ int numbers[64];
  numbers[threadIdx.x] = threadIdx.x;
  if (waits) __syncthreads();
  int other = numbers[63 - threadIdx.x];  // reversed
  if (threadIdx.x == 0) *out = other;
}

__global__ void neverMeet() {
  if (threadIdx.x < 16) __syncwarp();  // meet
  else __syncthreads();
}

__global__ void rare(int* out, bool reached) {
  if (reached) asm volatile("vadd.s32.s32.s32 %0, %0, %0;" : "+r"(*out));  // rare
}

__global__ void spin(int* out) {
  for (int i = 0; i < 100; i++) atomicAdd(out, 1);
}

float* data;
int* flag;
cudaMalloc(&data, 4096 * sizeof(float));
cudaMallocManaged(&flag, sizeof(int));
