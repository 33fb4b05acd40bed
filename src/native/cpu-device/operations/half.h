// The 16-bit floating-point formats, as bits.
#pragma once

#include "../executor/instruction.h"

namespace icuda::cpu {

// In the order of `roundings` in lower/float.ts.
enum class Rounding : u32 { nearest, towardZero, down, up };

// Single-precision arithmetic on a GPU gives this NaN and no other.
inline float canonical(float value) { return value != value ? bitCast<float>(0x7fffffff) : value; }

inline float flushSubnormal(float value) {
  u32 bits = bitCast<u32>(value);
  return bitCast<float>(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

inline float fromHalf(u32 half) {
  u32 magnitude = (half & 0x7fff) << 13;
  u32 normal = magnitude + (magnitude >= 0x7c00 << 13 ? 224 << 23 : 112 << 23);
  u32 subnormal = bitCast<u32>(float(s32(half & 0x3ff)) * 0x1p-24f);
  return canonical(bitCast<float>((half & 0x7c00 ? normal : subnormal) | (half & 0x8000) << 16));
}

inline float fromBfloat(u32 bfloat) { return bitCast<float>(bfloat << 16); }

// Drops the low `shift` bits of a magnitude. `infinity` is the result's bit pattern for it.
inline u32 roundTo16Bits(u32 source, u32 magnitude, u32 shift, u32 infinity, Rounding rounding) {
  u32 sign = source >> 31, absolute = source & 0x7fffffff;
  u32 nearest = rounding == Rounding::nearest, away = u32(rounding) == u32(Rounding::up) - sign;
  u32 bias = nearest * ((1u << (shift - 1)) - 1 + (magnitude >> shift & 1)) + away * ((1u << shift) - 1);
  u32 rounded = (magnitude + bias) >> shift;
  u32 largest = infinity - 1 + (nearest | away | (absolute == 0x7f800000));
  return absolute > 0x7f800000 ? 0x7fff : (rounded < largest ? rounded : largest) | sign << 15;
}

inline u32 toHalf(float value, Rounding rounding = Rounding::nearest) {
  u32 bits = bitCast<u32>(value), absolute = bits & 0x7fffffff, exponent = absolute >> 23;
  u32 subnormal = (absolute & 0x7fffff) | (exponent ? 0x800000 : 0);
  u32 shift = exponent > 112 ? 13 : exponent > 101 ? 126 - exponent : 25;
  return roundTo16Bits(bits, exponent > 112 ? absolute - (112 << 23) : subnormal, shift, 0x7c00, rounding);
}

inline u32 toBfloat(float value, Rounding rounding = Rounding::nearest) {
  u32 bits = bitCast<u32>(value);
  return roundTo16Bits(bits, bits & 0x7fffffff, 16, 0x7f80, rounding);
}

// Rounds to odd: the last bit remembers that something was lost, so a second, coarser rounding is still correct.
inline float toOddFloat(double value) {
  float nearest = float(value);
  u32 inexact = (double(nearest) < value) | (double(nearest) > value);
  u32 overshot = __builtin_fabs(double(nearest)) > __builtin_fabs(value);
  return bitCast<float>((bitCast<u32>(nearest) - overshot) | inexact);
}

}  // namespace icuda::cpu
