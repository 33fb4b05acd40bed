// cudaDeviceProp with the fields that CUDA 13 removed.
#pragma GCC system_header

#include <cuda_runtime_api.h>

// An exported program holds a copy of this, which `#pragma once` would not know.
#if CUDART_VERSION >= 13000 && defined(__cplusplus) && !defined(ICUDA_OLD_PROPERTIES)
#define ICUDA_OLD_PROPERTIES

struct icudaDeviceProp : cudaDeviceProp {
  int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear;
  int singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
};

inline cudaError_t cudaGetDeviceProperties(icudaDeviceProp* properties, int device) {
  *properties = icudaDeviceProp();
  cudaError_t status = cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(properties), device);
  if (status != cudaSuccess) return status;
  cudaDeviceGetAttribute(&properties->clockRate, cudaDevAttrClockRate, device);
  cudaDeviceGetAttribute(&properties->memoryClockRate, cudaDevAttrMemoryClockRate, device);
  cudaDeviceGetAttribute(&properties->deviceOverlap, cudaDevAttrGpuOverlap, device);
  cudaDeviceGetAttribute(&properties->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout, device);
  cudaDeviceGetAttribute(&properties->computeMode, cudaDevAttrComputeMode, device);
  cudaDeviceGetAttribute(&properties->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth, device);
  return cudaDeviceGetAttribute(&properties->singleToDoublePrecisionPerfRatio,
                                cudaDevAttrSingleToDoublePrecisionPerfRatio, device);
}

#define cudaDeviceProp icudaDeviceProp

#endif
