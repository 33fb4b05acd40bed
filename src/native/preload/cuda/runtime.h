// The runtime behind the wrappers: NVIDIA's, or the CPU device's stand-in.
#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <string>

#include "call.h"
#include "preload/hooks.h"

#define ICUDA_EXPORT extern "C" __attribute__((visibility("default")))

namespace icuda::watch {

using native::Message;
using native::InternalCalls;
using native::Record;

struct ThreadState {
  // The user's call that this thread is inside.
  const Call* call;
  int internalDepth;
  bool lastErrorKept, timingPaused;
  // Whether it is waiting for the device at the end of a cell.
  bool settling;
  // What cudaGetLastError owes the user, after icuda's own calls have cleared the runtime's copy.
  int owedError;
  int lastFailure;
};

inline thread_local ThreadState self __attribute__((tls_model("initial-exec")));

// Null if the runtime has no such function.
void* realFunction(const char* name);
bool onCpuDevice();
// Whether a profiler or sanitizer has attached. It needs CUPTI for itself, and allocations as they were asked for.
bool underTool();
// Whether a setting such as ICUDA_GUARDS has this value.
bool settingIs(const char* name, const char* value);

void keepLastError();
int missingFunction();

template <class Function>
Function* lookUp(const char* name) {
  void* found = realFunction(name);
  return reinterpret_cast<Function*>(found ? found : reinterpret_cast<void*>(missingFunction));
}

// RUNTIME(cudaFree)(pointer) goes past the wrappers. An InternalCalls must be alive.
#define ICUDA_QUOTE(name) #name
#define RUNTIME(name)                                                                \
  ([] {                                                                              \
    static auto* function = icuda::watch::lookUp<decltype(name)>(ICUDA_QUOTE(name)); \
    icuda::watch::keepLastError();                                                   \
    return function;                                                                 \
  }())

// Guards every table of the watch. It is never held across a call of the runtime, which may last for ever.
std::recursive_mutex& tables();

// Never destroyed, since the user's static destructors still call the runtime.
template <class T>
T& lasting() {
  static T& instance = *new T;
  return instance;
}

// Counts launches, allocations and frees, so that they can be put in order.
uint64_t nextSerial();
std::string demangle(const char* name);

}  // namespace icuda::watch
