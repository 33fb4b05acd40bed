// The runtime's structs that people look at, with the members that every supported toolkit has.
#pragma once
#pragma GCC system_header

#include <cuda_runtime_api.h>

#include "traits.h"

#define ICUDA_FIELD(name) visit(#name, value.name)
#define ICUDA_FIELDS(Type, ...)                          \
  template <>                                            \
  struct Fields<Type> {                                  \
    template <class Struct, class Visit>                 \
    static void each(const Struct& value, Visit visit) { \
      __VA_ARGS__;                                       \
    }                                                    \
  }

namespace icuda {

ICUDA_FIELDS(cudaDeviceProp, ICUDA_FIELD(name), ICUDA_FIELD(major), ICUDA_FIELD(minor),
             ICUDA_FIELD(multiProcessorCount), ICUDA_FIELD(warpSize), ICUDA_FIELD(maxThreadsPerBlock),
             ICUDA_FIELD(maxThreadsPerMultiProcessor), ICUDA_FIELD(maxBlocksPerMultiProcessor),
             ICUDA_FIELD(maxThreadsDim), ICUDA_FIELD(maxGridSize), ICUDA_FIELD(totalGlobalMem),
             ICUDA_FIELD(totalConstMem), ICUDA_FIELD(sharedMemPerBlock), ICUDA_FIELD(sharedMemPerBlockOptin),
             ICUDA_FIELD(sharedMemPerMultiprocessor), ICUDA_FIELD(regsPerBlock), ICUDA_FIELD(regsPerMultiprocessor),
             ICUDA_FIELD(l2CacheSize), ICUDA_FIELD(memoryBusWidth), ICUDA_FIELD(asyncEngineCount));
ICUDA_FIELDS(cudaFuncAttributes, ICUDA_FIELD(numRegs), ICUDA_FIELD(sharedSizeBytes), ICUDA_FIELD(constSizeBytes),
             ICUDA_FIELD(localSizeBytes), ICUDA_FIELD(maxThreadsPerBlock), ICUDA_FIELD(maxDynamicSharedSizeBytes));
ICUDA_FIELDS(cudaExtent, ICUDA_FIELD(width), ICUDA_FIELD(height), ICUDA_FIELD(depth));
ICUDA_FIELDS(cudaPitchedPtr, ICUDA_FIELD(ptr), ICUDA_FIELD(pitch), ICUDA_FIELD(xsize), ICUDA_FIELD(ysize));

}  // namespace icuda

#undef ICUDA_FIELD
#undef ICUDA_FIELDS
