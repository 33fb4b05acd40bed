// Textures in every addressing, filtering and reading mode, and surfaces.
#include <cstdio>
#include <vector>

constexpr int kSamples = 256;

// Eighths of a texel, from well before the texture to well after it.
__device__ float place(int i, int size, bool normalised) {
  float texels = (i * 37 % (size * 24) - size * 8) / 8.0f;
  return normalised ? texels / size : texels;
}

__global__ void sample(cudaTextureObject_t texture, int dimensions, bool layered, bool normalised, float* out) {
  int i = threadIdx.x;
  float x = place(i, 8, normalised), y = place(i / 3, 4, normalised), z = place(i / 7, 2, normalised);
  float2 texel = layered           ? tex2DLayered<float2>(texture, x, y, i % 2)
                 : dimensions == 1 ? tex1D<float2>(texture, x)
                 : dimensions == 2 ? tex2D<float2>(texture, x, y)
                                   : tex3D<float2>(texture, x, y, z);
  out[i] = texel.x + 2 * texel.y;
}

__global__ void mirror(cudaSurfaceObject_t surface, float* out) {
  int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float2 texel = surf2Dread<float2>(surface, x * 8, y, cudaBoundaryModeClamp);
  __syncthreads();
  surf2Dwrite(float2{texel.y, texel.x + 1}, surface, (7 - x) * 8, y, cudaBoundaryModeZero);
  __syncthreads();
  out[threadIdx.x] = surf2Dread<float2>(surface, x * 8, y, cudaBoundaryModeZero).y;
}

template <class Texel>
cudaResourceDesc filledArray(cudaExtent extent, unsigned flags) {
  std::vector<Texel> texels(64);
  for (int i = 0; i < 64; i++) texels[i].x = i * 29 % 61, texels[i].y = i * i % 17;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {texels.data(), 8 * sizeof(Texel), 8, 4};
  copy.dstArray = resource.res.array.array;
  copy.extent = {8, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1};
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return resource;
}

void print(const float* out, int digits = 9) {
  cudaError_t error = cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < kSamples; i++) sum += out[i] * (i % 11 + 1);
  printf("%d %.*g\n", error, digits, sum);
}

int main() {
  float* out;
  cudaMallocManaged(&out, kSamples * sizeof(float));
  for (int shape = 1; shape <= 5; shape++) {
    bool layered = shape == 4, bytes = shape == 5;
    int dimensions = shape > 3 ? 2 : shape;
    cudaExtent extent{8, shape > 1 ? 4u : 0, shape == 3 || layered ? 2u : 0};
    cudaResourceDesc resource = bytes ? filledArray<uchar2>(extent, 0) : filledArray<float2>(extent, layered ? cudaArrayLayered : 0);
    for (int mode = 0; mode < 16; mode++) {
      cudaTextureDesc sampling{};
      for (auto& axis : sampling.addressMode) axis = cudaTextureAddressMode(mode % 4);
      sampling.normalizedCoords = mode / 4 % 2;
      sampling.filterMode = cudaTextureFilterMode(mode / 8);
      sampling.readMode = bytes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
      cudaTextureObject_t texture;
      cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
      sample<<<1, kSamples>>>(texture, dimensions, layered, sampling.normalizedCoords, out);
      printf("shape %d mode %d: ", shape, mode);
      // A GPU filters these with fewer bits than the CPU device.
      print(out, mode >= 8 && (shape == 3 || bytes) ? 3 : 9);
    }
  }
  cudaResourceDesc resource = filledArray<float2>({8, 4, 0}, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  mirror<<<1, kSamples>>>(surface, out);
  print(out);
}
