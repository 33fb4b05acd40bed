// Names that only CUDA 12's runtime has.
#include "call.h"

#if CUDART_VERSION < 13000
namespace icuda::cpu {

ICUDA_API cudaError_t cudaThreadSynchronize() { return ::cudaDeviceSynchronize(); }
ICUDA_API cudaError_t cudaThreadExit() { return ::cudaDeviceReset(); }
ICUDA_API cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return ::cudaDeviceGetLimit(value, limit); }
ICUDA_API cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return ::cudaDeviceSetLimit(limit, value); }
ICUDA_API cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* config) { return ::cudaDeviceGetCacheConfig(config); }
ICUDA_API cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) { return ::cudaDeviceSetCacheConfig(config); }

ICUDA_API cudaError_t cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return ::cudaEventElapsedTime(milliseconds, start, end);
}

ICUDA_API cudaError_t cudaMemPrefetchAsync_v2(const void* pointer, size_t bytes, cudaMemLocation location, unsigned,
                                              cudaStream_t stream) {
  return ::cudaMemPrefetchAsync(pointer, bytes, location.id, stream);
}

ICUDA_API cudaError_t cudaMemAdvise_v2(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                       cudaMemLocation location) {
  return ::cudaMemAdvise(pointer, bytes, advice, location.id);
}

}  // namespace icuda::cpu
#endif
