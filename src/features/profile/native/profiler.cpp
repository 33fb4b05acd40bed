#include <string>
#include <vector>

#include "protocol/channel.h"

// Its header is a package apart from the runtime's.
extern "C" int cudaProfilerStart();

// Nsight Compute lets the notebook's replay pass, and profiles from here on.
extern "C" void icuda_start_profiler(const std::vector<std::string>&) {
  icuda::native::InternalCalls internal;
  cudaProfilerStart();
}
