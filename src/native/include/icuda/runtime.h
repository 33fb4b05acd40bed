// The runtime's structs that people look at, with the members that every supported toolkit has.
#pragma once
#pragma GCC system_header

#include <cuda_runtime_api.h>

#include "traits.h"

namespace icuda {

template <>
struct Fields<cudaDeviceProp> {
  template <class Struct, class Visit>
  static void each(const Struct& value, Visit visit) {
    visit("name", value.name);
    visit("major", value.major);
    visit("minor", value.minor);
    visit("multiProcessorCount", value.multiProcessorCount);
    visit("warpSize", value.warpSize);
    visit("maxThreadsPerBlock", value.maxThreadsPerBlock);
    visit("maxThreadsPerMultiProcessor", value.maxThreadsPerMultiProcessor);
    visit("maxBlocksPerMultiProcessor", value.maxBlocksPerMultiProcessor);
    visit("maxThreadsDim", value.maxThreadsDim);
    visit("maxGridSize", value.maxGridSize);
    visit("totalGlobalMem", value.totalGlobalMem);
    visit("totalConstMem", value.totalConstMem);
    visit("sharedMemPerBlock", value.sharedMemPerBlock);
    visit("sharedMemPerBlockOptin", value.sharedMemPerBlockOptin);
    visit("sharedMemPerMultiprocessor", value.sharedMemPerMultiprocessor);
    visit("regsPerBlock", value.regsPerBlock);
    visit("regsPerMultiprocessor", value.regsPerMultiprocessor);
    visit("l2CacheSize", value.l2CacheSize);
    visit("memoryBusWidth", value.memoryBusWidth);
    visit("asyncEngineCount", value.asyncEngineCount);
  }
};

template <>
struct Fields<cudaFuncAttributes> {
  template <class Struct, class Visit>
  static void each(const Struct& value, Visit visit) {
    visit("numRegs", value.numRegs);
    visit("sharedSizeBytes", value.sharedSizeBytes);
    visit("constSizeBytes", value.constSizeBytes);
    visit("localSizeBytes", value.localSizeBytes);
    visit("maxThreadsPerBlock", value.maxThreadsPerBlock);
    visit("maxDynamicSharedSizeBytes", value.maxDynamicSharedSizeBytes);
  }
};

template <>
struct Fields<cudaExtent> {
  template <class Struct, class Visit>
  static void each(const Struct& value, Visit visit) {
    visit("width", value.width);
    visit("height", value.height);
    visit("depth", value.depth);
  }
};

template <>
struct Fields<cudaPitchedPtr> {
  template <class Struct, class Visit>
  static void each(const Struct& value, Visit visit) {
    visit("ptr", value.ptr);
    visit("pitch", value.pitch);
    visit("xsize", value.xsize);
    visit("ysize", value.ysize);
  }
};

}  // namespace icuda
