#include "protocol/channel.h"

// Declared here, since cuda_profiler_api.h comes in a separate package that may not be installed.
extern "C" int cudaProfilerStart();

// Nsight Compute lets the notebook's replay pass, and profiles from here on.
void icuda::native::calls::startProfiler(const Arguments&) {
  InternalCalls internal;
  cudaProfilerStart();
}
