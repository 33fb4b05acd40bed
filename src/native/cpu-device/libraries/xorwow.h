// Marsaglia's xorwow generator, seeded and divided into subsequences as cuRAND does it.
#pragma once

#include <array>
#include <vector>

#include "../executor/instruction.h"

namespace icuda::cpu {

struct Xorwow {
  using Bits = std::array<u32, 5>;
  Bits bits;
  u32 counter;

  explicit Xorwow(u64 seed) {
    u32 low = 1099087573u * (u32(seed) ^ 0xaad26b49), high = 2591861531u * (u32(seed >> 32) ^ 0xf7dcefdd);
    bits = {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low};
    counter = 6615241 + low + high;
  }

  u32 next() { return (bits = step(bits))[4] + (counter += kCounterStep); }

  // Skips ahead by 2^power * times numbers.
  void skip(int power, u64 times) {
    if (power < 32) counter += u32(times << power) * kCounterStep;
    for (; times; times >>= 1, power++)
      if (times & 1) bits = apply(jumps()[power], bits);
  }

 private:
  static constexpr u32 kCounterStep = 362437;
  // The steps are linear over GF(2), so many at once are given by what they make of each single bit.
  using Jump = std::array<Bits, 160>;

  static Bits step(const Bits& b) {
    u32 t = b[0] ^ b[0] >> 2;
    return {b[1], b[2], b[3], b[4], b[4] ^ b[4] << 4 ^ t ^ t << 1};
  }

  [[gnu::noinline]] static Bits apply(const Jump& jump, const Bits& from) {
    Bits sum{};
    for (int word = 0; word < 5; word++)
      for (int bit : EachLane{from[word]})
        for (int i = 0; i < 5; i++) sum[i] ^= jump[word * 32 + bit][i];
    return sum;
  }

  // The matrices that skip ahead by 2^0 to 2^67.
  static const std::vector<Jump>& jumps() {
    static const auto table = [] {
      std::vector<Jump> all(68);
      for (size_t power = 0; power < all.size(); power++)
        for (int bit = 0; bit < 160; bit++) {
          Bits single{};
          single[bit / 32] = 1u << bit % 32;
          all[power][bit] = power ? apply(all[power - 1], all[power - 1][bit]) : step(single);
        }
      return all;
    }();
    return table;
  }
};

}  // namespace icuda::cpu
