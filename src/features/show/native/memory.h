// Reads memory that a user pointed to, wherever it is, without ever faulting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace icuda::display {

constexpr size_t unknownSize = SIZE_MAX;

struct Location {
  const char* kind;     // "host", "device", "managed", "pinned", "symbol" or "nowhere"
  const char* address;  // for a __device__ variable, its address on the device
  bool onDevice = false;
  size_t available = unknownSize;  // bytes from the address to the end of its allocation
  size_t pitch = 0;
  size_t rowBytes = 0;
};

Location locate(const void* address);

bool hostCanRead(const void* address, size_t bytes);

// False if the bytes cannot be read.
bool copyToHost(void* destination, const void* source, size_t bytes, bool onDevice);

// Reads up to a terminator, the limit or the end of readable memory. True if it found the terminator.
bool readText(const char* address, size_t limit, std::string* text);

}  // namespace icuda::display
