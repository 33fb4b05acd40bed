// Stands in for the error checks of the CUDA samples.
#pragma once
#pragma GCC system_header

#include "icuda/checks.h"

#define checkCudaErrors(call) ICUDA_REQUIRE(call, #call)
#define getLastCudaError(message) ICUDA_REQUIRE(cudaGetLastError(), message)

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

// A notebook's programs see one device.
inline int gpuGetMaxGflopsDeviceId() { return 0; }
inline int findCudaDevice(int, const char**) { return checkCudaErrors(cudaSetDevice(0)), 0; }
