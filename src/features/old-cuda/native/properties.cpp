// Fills the end of a cudaDeviceProp with the fields that CUDA 13 removed. ../old-code.ts makes fragments read them
// there.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "protocol/channel.h"

#if CUDART_VERSION >= 13000
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  static auto next = reinterpret_cast<decltype(&cudaGetDeviceProperties)>(dlsym(RTLD_NEXT, "cudaGetDeviceProperties"));
  if (cudaError_t status = next(properties, device)) return status;

  // In the order of `removedFields`, from the last reserved word backwards.
  constexpr cudaDeviceAttr attributes[] = {cudaDevAttrClockRate,
                                           cudaDevAttrMemoryClockRate,
                                           cudaDevAttrGpuOverlap,
                                           cudaDevAttrKernelExecTimeout,
                                           cudaDevAttrComputeMode,
                                           cudaDevAttrMaxTexture1DLinearWidth,
                                           cudaDevAttrSingleToDoublePrecisionPerfRatio};
  // Cached, since querying a clock rate takes the driver a millisecond.
  static std::map<int, std::array<int, std::size(attributes)>> known;
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  auto [entry, isNew] = known.try_emplace(device);
  icuda::native::InternalCalls internal;
  for (size_t i = 0; isNew && i < std::size(attributes); i++)
    cudaDeviceGetAttribute(&entry->second[i], attributes[i], device);
  std::copy(entry->second.begin(), entry->second.end(), std::rbegin(properties->reserved));
  return cudaSuccess;
}
#endif
