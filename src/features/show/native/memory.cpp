#include "memory.h"

#include <cuda_runtime_api.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "protocol/channel.h"
#include "worker/heap.h"

namespace icuda::display {
namespace {

constexpr size_t pageBytes = 4096;

size_t restOfPage(const char* address) { return pageBytes - uintptr_t(address) % pageBytes; }

const char* nameOf(native::MemoryKind kind) {
  switch (kind) {
    case native::MemoryKind::managed:
      return "managed";
    case native::MemoryKind::pinned:
      return "pinned";
    case native::MemoryKind::symbol:
      return "symbol";
    default:
      return "device";
  }
}

}  // namespace

Location locate(const void* pointer) {
  auto address = static_cast<const char*>(pointer);
  if (!address) return {"nowhere", address};

  native::Region region;
  if (native::findRegion(address, &region)) {
    size_t available = region.base + region.bytes - address;
    return {nameOf(region.kind), address,      region.kind != native::MemoryKind::pinned,
            available,           region.pitch, region.rowBytes};
  }

  if (hostCanRead(address, 1)) {
    // Host code sees only a shadow of a __device__ variable, which the runtime maps to the real one.
    void* onDevice;
    size_t bytes;
    if (cudaGetSymbolAddress(&onDevice, address) == cudaSuccess && cudaGetSymbolSize(&bytes, address) == cudaSuccess) {
      return {"symbol", static_cast<char*>(onDevice), true, bytes};
    }
    return {"host", address, false, native::restOfHeapBlock(address)};
  }

  // Memory from the driver API or a library's own pool is in no table of ours.
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, address) == cudaSuccess && attributes.type == cudaMemoryTypeDevice) {
    return {"device", address, true};
  }
  return {"nowhere", address};
}

// Writing a byte of each page to a pipe fails with EFAULT where reading it would crash.
bool hostCanRead(const void* pointer, size_t bytes) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
  auto address = static_cast<const char*>(pointer);
  bool readable = true;
  for (size_t offset = 0; readable && offset < bytes;) {
    constexpr int batch = 1024;
    iovec probes[batch];
    char sink[batch];
    int count = 0;
    for (; count < batch && offset < bytes; offset += restOfPage(address + offset)) {
      probes[count++] = {const_cast<char*>(address + offset), 1};
    }
    readable = writev(ends[1], probes, count) == count && read(ends[0], sink, count) == count;
  }
  close(ends[0]);
  close(ends[1]);
  return readable;
}

bool copyToHost(void* destination, const void* source, size_t bytes, bool onDevice) {
  if (onDevice) return cudaMemcpy(destination, source, bytes, cudaMemcpyDefault) == cudaSuccess;
  if (!hostCanRead(source, bytes)) return false;
  memcpy(destination, source, bytes);
  return true;
}

bool readText(const char* address, size_t limit, std::string* text) {
  Location location = locate(address);
  limit = std::min(limit, location.available);
  while (text->size() < limit) {
    const char* next = location.address + text->size();
    char page[pageBytes];
    size_t bytes = std::min(restOfPage(next), limit - text->size());
    if (!copyToHost(page, next, bytes, location.onDevice)) break;
    size_t length = strnlen(page, bytes);
    text->append(page, length);
    if (length < bytes) return true;
  }
  return false;
}

}  // namespace icuda::display
