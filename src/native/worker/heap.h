// Remembers the sizes that cells ask of malloc and new[], so that a host pointer can be shown as its array.
#pragma once

#include <cstddef>

namespace icuda::native {

// From now on only this library's allocations are recorded. `library` is a handle from dlopen.
void trackAllocationsBy(void* library);

// The bytes from this address to the end of its block, or SIZE_MAX if it is not known.
size_t restOfHeapBlock(const void* address);

}  // namespace icuda::native
