// Stands in for the utility library of the SDKs before CUDA 5.
#pragma once
#pragma GCC system_header

#include "helper_timer.h"
#include "icuda/checks.h"
#include "icuda/old-functions.h"

enum CUTBoolean { CUTFalse, CUTTrue };

#define CUDA_SAFE_CALL(call) ICUDA_REQUIRE(call, #call);
#define CUDA_SAFE_CALL_NO_SYNC(call) CUDA_SAFE_CALL(call)
#define CUFFT_SAFE_CALL(call) CUDA_SAFE_CALL(call)
#define CUT_SAFE_CALL(call) ICUDA_REQUIRE(int((call) != CUTTrue), #call);
#define CUT_SAFE_MALLOC(call) ICUDA_REQUIRE(int(!(call)), #call);
#define CUT_CHECK_ERROR(message)                                                                 \
  {                                                                                              \
    ICUDA_REQUIRE(cudaGetLastError(), message), ICUDA_REQUIRE(cudaDeviceSynchronize(), message); \
  }
#define CUT_DEVICE_INIT(...) CUDA_SAFE_CALL(cudaSetDevice(0))
#define CUT_EXIT(...) exit(EXIT_SUCCESS);

// Timers go by number, from 1.
inline StopWatchInterface& icudaTimer(unsigned number) {
  static StopWatchInterface timers[1024];
  return timers[number % 1024];
}

inline CUTBoolean cutCreateTimer(unsigned* number) {
  static unsigned made;
  icudaTimer(*number = ++made) = StopWatchInterface();
  return CUTTrue;
}
inline CUTBoolean cutDeleteTimer(unsigned) { return CUTTrue; }
inline CUTBoolean cutStartTimer(unsigned number) { return icudaTimer(number).start(), CUTTrue; }
inline CUTBoolean cutStopTimer(unsigned number) { return icudaTimer(number).stop(), CUTTrue; }
inline CUTBoolean cutResetTimer(unsigned number) { return icudaTimer(number).reset(), CUTTrue; }
inline float cutGetTimerValue(unsigned number) { return icudaTimer(number).getTime(); }
inline float cutGetAverageTimerValue(unsigned number) { return icudaTimer(number).getAverageTime(); }
inline int cutGetMaxGflopsDeviceId() { return 0; }

inline CUTBoolean cutComparefe(const float* reference, const float* data, unsigned count, float epsilon) {
  for (unsigned i = 0; i < count; i++) {
    if (!(reference[i] - data[i] <= epsilon && data[i] - reference[i] <= epsilon)) return CUTFalse;
  }
  return CUTTrue;
}
inline CUTBoolean cutComparef(const float* reference, const float* data, unsigned count) {
  return cutComparefe(reference, data, count, 0);
}
inline CUTBoolean cutComparei(const int* reference, const int* data, unsigned count) {
  return memcmp(reference, data, count * sizeof(int)) ? CUTFalse : CUTTrue;
}
