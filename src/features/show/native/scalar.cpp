#include "scalar.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "memory.h"

namespace icuda::display {
namespace {

template <class Number>
Number read(const void* address) {
  Number number;
  memcpy(&number, address, sizeof number);
  return number;
}

struct Half {
  uint16_t bits;
  explicit operator double() const {
    uint32_t magnitude = (bits & 0x7fffu) << 13;
    if (magnitude >= 0x7c00u << 13) magnitude |= 0x7f800000u;
    uint32_t widened = magnitude | (bits & 0x8000u) << 16;
    // Scaling moves the exponent from one bias to the other, and leaves infinity and NaN as they are.
    return read<float>(&widened) * 0x1p112;
  }
};

struct Bfloat {
  uint16_t bits;
  explicit operator double() const {
    uint32_t widened = uint32_t(bits) << 16;
    return read<float>(&widened);
  }
};

template <class Number>
ICUDA_VECTORIZED void load(const char* __restrict first, size_t stride, size_t count, double* __restrict out) {
  if (stride == sizeof(Number)) {
    for (size_t i = 0; i < count; i++) out[i] = double(read<Number>(first + i * sizeof(Number)));
  } else {
    for (size_t i = 0; i < count; i++) out[i] = double(read<Number>(first + i * stride));
  }
}

template <class Number>
void loadRemainder(const char* first, size_t stride, size_t count, double* out) {
  for (size_t i = 0; i < count; i++) {
    long double exact = read<Number>(first + i * stride);
    out[i] = __builtin_isfinite(double(exact)) ? double(exact - double(exact)) : 0;
  }
}

template <class Number>
std::string integerText(const void* address) {
  Number number = read<Number>(address);
  unsigned __int128 rest = number < 0 ? -(unsigned __int128)number : number;
  std::string digits;
  do digits.insert(digits.begin(), char('0' + rest % 10));
  while (rest /= 10);
  return number < 0 ? "-" + digits : digits;
}

template <class Number>
std::string floatText(const void* address) {
  char text[48];
  snprintf(text, sizeof text, "%.17g", double(read<Number>(address)));
  return text;
}

// The shortest text that round-trips. It is found here, since JavaScript has no long double.
std::string longDoubleText(const void* address) {
  long double number = read<long double>(address);
  char text[64];
  for (int digits = 15; digits <= 36; digits++) {
    snprintf(text, sizeof text, "%.*Lg", digits, number);
    if (strtold(text, nullptr) == number) break;
  }
  return text;
}

struct Scalar {
  std::string_view family;
  size_t bytes;
  Load load;
  std::string (*text)(const void*);
  Load remainder = nullptr;
};

template <class Number>
constexpr Scalar integer(std::string_view family) {
  if constexpr (sizeof(Number) < 8)
    return {family, sizeof(Number), load<Number>, integerText<Number>};
  else
    return {family, sizeof(Number), load<Number>, integerText<Number>, loadRemainder<Number>};
}

constexpr Scalar scalars[] = {
    integer<uint8_t>("bool"),
    integer<char>("char"),
    integer<int8_t>("int"),
    integer<int16_t>("int"),
    integer<int32_t>("int"),
    integer<int64_t>("int"),
    integer<__int128>("int"),
    integer<uint8_t>("uint"),
    integer<uint16_t>("uint"),
    integer<uint32_t>("uint"),
    integer<uint64_t>("uint"),
    integer<unsigned __int128>("uint"),
    {"pointer", 8, nullptr, integerText<uint64_t>},
    {"bfloat", 2, load<Bfloat>, floatText<Bfloat>},
    {"float", 2, load<Half>, floatText<Half>},
    {"float", 4, load<float>, floatText<float>},
    {"float", 8, load<double>, floatText<double>},
    {"float", sizeof(long double), load<long double>, longDoubleText, loadRemainder<long double>},
};

Scalar find(std::string_view family, size_t bytes) {
  for (const Scalar& scalar : scalars) {
    if (scalar.family == family && scalar.bytes == bytes) return scalar;
  }
  return {};
}

// Reads a `const char*`. The result starts with " for a string, or with * for the address of unreadable memory.
std::string pointedText(const void* value) {
  constexpr size_t limit = 1000;
  std::string text;
  if (readText(read<const char*>(value), limit, &text)) return '"' + text;
  return text.empty() ? '*' + integerText<uint64_t>(value) : '"' + text + "…";
}

}  // namespace

Load loaderOf(std::string_view family, size_t bytes) { return find(family, bytes).load; }

Load remainderLoaderOf(std::string_view family, size_t bytes) { return find(family, bytes).remainder; }

std::string scalarText(std::string_view family, size_t bytes, const void* value) {
  if (family == "string") return pointedText(value);
  auto characters = static_cast<const char*>(value);
  if (family == "text") return std::string(characters, strnlen(characters, bytes));
  auto text = find(family, bytes).text;
  return text ? text(value) : "";
}

}  // namespace icuda::display
