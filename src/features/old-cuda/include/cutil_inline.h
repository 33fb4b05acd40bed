// Stands in for the later spellings of cutil.h's macros.
#pragma once
#pragma GCC system_header

#include "cutil.h"

#define cutilSafeCall(call) ICUDA_REQUIRE(call, #call)
#define cutilSafeCallNoSync(call) ICUDA_REQUIRE(call, #call)
#define cufftSafeCall(call) ICUDA_REQUIRE(call, #call)
#define cutilCheckError(call) ICUDA_REQUIRE(int((call) != CUTTrue), #call)
#define cutilSafeMalloc(call) ICUDA_REQUIRE(int(!(call)), #call)
#define cutilCheckMsg(message) ICUDA_REQUIRE(cudaGetLastError(), message)
#define cutilDeviceInit(...) cutilSafeCall(cudaSetDevice(0))
#define cutilDeviceSynchronize cudaDeviceSynchronize
#define cutilDeviceReset cudaDeviceReset
#define cutilExit(...) exit(EXIT_SUCCESS)
