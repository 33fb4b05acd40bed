#include <string>
#include <vector>

#include "protocol/channel.h"

// Declared here, since cuda_profiler_api.h comes in a separate package that may not be installed.
extern "C" int cudaProfilerStart();

// Nsight Compute lets the notebook's replay pass, and profiles from here on.
extern "C" void icuda_start_profiler(const std::vector<std::string>&) {
  icuda::native::InternalCalls internal;
  cudaProfilerStart();
}
