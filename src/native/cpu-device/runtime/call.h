// What every call of the runtime API has in common. Work is done inside the call that submits it, in the order
// submitted, which is one of the orders that streams allow.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>

#include "../executor/memory.h"

#define ICUDA_API extern "C" __attribute__((visibility("default")))

namespace icuda::cpu {

struct DeviceState {
  std::recursive_mutex mutex;
  // A kernel's fault is pending until the host next waits for the device. From then on every call returns it.
  cudaError_t pendingFault = cudaSuccess, stickyFault = cudaSuccess;
  size_t stackLimit = 1024, heapLimit = 8 << 20, printfLimit = 1 << 20;
  unsigned flags = 0;
};

inline DeviceState& device() { return neverDestroyed<DeviceState>(); }

// Keeps an error for cudaGetLastError.
cudaError_t setLastError(cudaError_t error);

template <class Body>
cudaError_t call(Body body) {
  std::lock_guard lock(device().mutex);
  return setLastError(device().stickyFault ? device().stickyFault : cudaError_t(body()));
}

// Writes a call's result through its output pointer, which may be null.
template <class T, class Value>
cudaError_t storeTo(T* place, Value value) {
  if (!place) return setLastError(cudaErrorInvalidValue);
  *place = value;
  return cudaSuccess;
}

using Work = std::function<void()>;

// Does the work, or adds it to the graph that the stream is capturing.
cudaError_t submit(cudaStream_t stream, Work work);
// The host waits for the device: what kernels printed appears, and so does a fault.
cudaError_t synchronize();

bool isCapturing(cudaStream_t stream);
// For a call that is not allowed while any stream captures: invalidates those captures, and returns an error.
cudaError_t forbidDuringCapture();

// Fails the cell, naming what the CPU device cannot do.
cudaError_t unsupported(const std::string& what);

}  // namespace icuda::cpu
