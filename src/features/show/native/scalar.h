// The types that a number can have, and how to read each.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace icuda::display {

// Converts `count` values that lie `stride` bytes apart.
using Load = void (*)(const char* first, size_t stride, size_t count, double* out);

// The loader for a scalar type. Null if it is not a number.
Load loaderOf(std::string_view family, size_t bytes);

// A loader for the error of rounding to double. Null for types that lose nothing.
Load remainderLoaderOf(std::string_view family, size_t bytes);

// Text that holds the value exactly, though not always in its shortest form.
std::string scalarText(std::string_view family, size_t bytes, const void* value);

}  // namespace icuda::display

// Loops over whole arrays get a second version for wider vectors, chosen when the library is loaded.
#if defined(__x86_64__) && !defined(__clang__)
#define ICUDA_VECTORIZED __attribute__((target_clones("avx2", "default"), optimize("O3")))
#else
#define ICUDA_VECTORIZED
#endif
