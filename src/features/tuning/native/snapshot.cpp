#include "snapshot.h"

#include <cuda_runtime_api.h>

#include <cstring>
#include <utility>

namespace icuda::tuning {
namespace {

using native::MemoryKind;
using native::Region;

// Snapshots up to this size stay on the host, where a kernel's stray write cannot reach them.
constexpr size_t mostOnHost = 8 << 20;
// Padding around a snapshot on the device, against stray writes from a neighbouring allocation.
constexpr size_t margin = 32 << 20;

std::vector<HostVariable> pending;

size_t rounded(size_t bytes) { return (bytes + 255) / 256 * 256; }

bool isAlive(const Region& region) {
  Region now;
  if (region.kind == MemoryKind::symbol) return true;
  return native::findRegion(region.base, &now) && now.base == region.base && now.bytes == region.bytes;
}

// Whether this leaves half of the free device memory, since the timed code may allocate too.
bool hasRoomFor(size_t bytes) {
  size_t free, total;
  return cudaMemGetInfo(&free, &total) == cudaSuccess && bytes < free / 2;
}

}  // namespace

void keepBytes(const void* bytes, size_t size, bool isNumber) {
  pending.push_back({const_cast<void*>(bytes), {static_cast<const char*>(bytes), size}, isNumber, nullptr});
}

void keepElements(void* container, const void* elements, size_t size, Resize resize) {
  pending.push_back({container, {static_cast<const char*>(elements), size}, false, resize});
}

std::vector<HostVariable> takeKeptVariables() { return std::exchange(pending, {}); }

size_t allocatedBytes() {
  size_t total = 0;
  for (const Region& region : native::allocations()) total += region.bytes;
  return total;
}

Snapshot::Snapshot() : variables_(takeKeptVariables()), regions_(native::allocations()) {
  native::InternalCalls internal;
  for (const Region& variable : native::deviceVariables()) regions_.push_back(variable);
  size_t total = 0;
  for (const Region& region : regions_) total += rounded(region.bytes);

  size_t padded = total + 2 * margin;
  if (total > mostOnHost && hasRoomFor(padded) &&
      cudaMalloc(reinterpret_cast<void**>(&onDevice_), padded) == cudaSuccess) {
    copies_ = onDevice_ + margin;
  } else {
    onHost_.reset(copies_ = new char[total]);
  }
  char* copy = copies_;
  for (const Region& region : regions_) {
    cudaMemcpy(copy, region.base, region.bytes, cudaMemcpyDefault);
    copy += rounded(region.bytes);
  }
  cudaDeviceSynchronize();
}

Snapshot::~Snapshot() {
  native::InternalCalls internal;
  if (onDevice_) cudaFree(onDevice_);
}

bool Snapshot::restore() const {
  native::InternalCalls internal;
  bool isWhole = true;
  const char* copy = copies_;
  for (const Region& region : regions_) {
    if (isAlive(region))
      cudaMemcpy(region.base, copy, region.bytes, cudaMemcpyDefault);
    else
      isWhole = false;
    copy += rounded(region.bytes);
  }
  cudaDeviceSynchronize();

  for (const auto& [object, bytes, isNumber, resize] : variables_) {
    void* place = resize ? resize(object, bytes.size()) : object;
    // Write only what changed, since a constant may lie in read-only memory.
    if (memcmp(place, bytes.data(), bytes.size()) != 0) memcpy(place, bytes.data(), bytes.size());
  }
  return isWhole;
}

}  // namespace icuda::tuning
