#include "snapshot.h"

#include <cuda_runtime_api.h>

#include <cstring>
#include <utility>

namespace icuda::tuning {
namespace {

using native::MemoryKind;
using native::Region;

// No stray write of a kernel's can reach a copy on the host, so that is used wherever it is quick enough.
constexpr size_t mostOnHost = 8 << 20;
// On the device, such a write has this far to go from a neighbouring allocation.
constexpr size_t margin = 32 << 20;

Named pending;

size_t rounded(size_t bytes) { return (bytes + 255) / 256 * 256; }

bool isAlive(const Region& region) {
  Region now;
  if (region.kind == MemoryKind::symbol) return true;
  return native::findRegion(region.base, &now) && now.base == region.base && now.bytes == region.bytes;
}

// The timed code may need room of its own.
bool hasRoomFor(size_t bytes) {
  size_t free, total;
  return cudaMemGetInfo(&free, &total) == cudaSuccess && bytes < free / 2;
}

}  // namespace

void keepBytes(const void* bytes, size_t size, bool isNumber) {
  pending.variables.push_back({const_cast<void*>(bytes), {static_cast<const char*>(bytes), size}, isNumber, nullptr});
}

void keepElements(void* container, const void* elements, size_t size, Resize resize) {
  pending.variables.push_back({container, {static_cast<const char*>(elements), size}, false, resize});
}

void keepSymbolBytes(const void* symbol, size_t size) {
  native::InternalCalls internal;
  // A managed variable may be known by its own address alone.
  void* address;
  if (cudaGetSymbolAddress(&address, symbol) != cudaSuccess) address = const_cast<void*>(symbol);
  pending.symbols.push_back({static_cast<char*>(address), size, MemoryKind::symbol, 0, 0});
}

Named Named::take() { return std::exchange(pending, {}); }

size_t allocatedBytes() {
  size_t total = 0;
  for (const Region& region : native::allocations()) total += region.bytes;
  return total;
}

Snapshot::Snapshot() : named_(Named::take()), regions_(native::allocations()) {
  native::InternalCalls internal;
  regions_.insert(regions_.end(), named_.symbols.begin(), named_.symbols.end());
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

  for (const auto& [object, bytes, isNumber, resize] : named_.variables) {
    void* place = resize ? resize(object, bytes.size()) : object;
    // A constant may lie in memory that cannot be written.
    if (memcmp(place, bytes.data(), bytes.size()) != 0) memcpy(place, bytes.data(), bytes.size());
  }
  return isWhole;
}

}  // namespace icuda::tuning
