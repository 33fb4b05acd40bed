// What the stand-ins for the samples' headers share.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline const char* icudaStatusText(cudaError_t status) { return cudaGetErrorString(status); }
static inline const char* icudaStatusText(int) { return "the call failed"; }

// Every CUDA library reports success as zero.
template <class Status>
static inline void icudaRequire(Status status, const char* what, const char* file, int line) {
  if (!status) return;
  fprintf(stderr, "%s:%d: %s: %s (error %d)\n", file, line, what, icudaStatusText(status), int(status));
  exit(EXIT_FAILURE);
}

#define ICUDA_REQUIRE(status, what) icudaRequire((status), (what), __FILE__, __LINE__)
