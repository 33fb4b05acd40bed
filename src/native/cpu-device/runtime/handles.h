#pragma once

#include <map>

#include "call.h"

namespace icuda::cpu {

// Handles are numbers that are never used twice, so a stale one is an error and not a crash.
template <class Handle, class T>
class Handles {
 public:
  cudaError_t add(Handle* handle, T value) {
    if (!handle) return cudaErrorInvalidValue;
    *handle = reinterpret_cast<Handle>(next_ += 16);
    items[*handle] = std::move(value);
    return cudaSuccess;
  }
  T* find(Handle handle) {
    auto entry = items.find(handle);
    return entry == items.end() ? nullptr : &entry->second;
  }
  cudaError_t remove(Handle handle, cudaError_t ifUnknown) { return items.erase(handle) ? cudaSuccess : ifUnknown; }

  std::map<Handle, T> items;

 private:
  uintptr_t next_ = 0x1000;
};

}  // namespace icuda::cpu
