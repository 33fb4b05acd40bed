// The lowered code that src/device/cpu/optimize/encode.ts writes. One instruction acts on the 32 lanes of a warp.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace icuda::cpu {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using s32 = int32_t;
using s64 = int64_t;

constexpr int kLanes = 32;

// A bit for each lane. Predicate registers have this form too.
using LaneMask = u32;
constexpr LaneMask kAllLanes = ~0u;

struct Instruction;
struct Warp;
struct Gangs;

// Returns the instruction to run next.
using Handler = const Instruction* (*)(const Instruction*, Warp&);
// The same for several warps at once. See gangs.h.
using GangHandler = const Instruction* (*)(const Instruction*, Gangs&);

// A gang handler that breaks the gang up, so that each warp runs the instruction alone.
const Instruction* disband(const Instruction* in, Gangs& gangs);

struct Handlers {
  Handler one;
  GangHandler gang;
};

// A negative operand is a register, as an offset from the top of the frame. A positive one is a value that all warps
// share, as an offset from the instruction itself.
using Operand = s32;

struct Instruction {
  Handler run;  // arrives as an index into the function's list of operation names
  Operand out[4];
  Operand in[6];
  union {
    s64 immediate;
    struct {
      s32 offset;
      s32 scale;
    } address;
  };
  u32 mode;
  u32 location;  // names a source line that only the TypeScript side knows
};
static_assert(sizeof(Instruction) == 64);

// Each file of operations/ registers its handlers through one static object of this type.
struct Operations {
  struct Entry {
    const char* name;
    Handlers handlers;
    Entry(const char* name, Handler one, GangHandler gang = nullptr) : name(name), handlers{one, gang} {}
    Entry(const char* name, Handlers handlers) : name(name), handlers(handlers) {}
  };
  // `otherwise` serves the entries that have no handler for gangs.
  Operations(std::initializer_list<Entry> entries, GangHandler otherwise = disband);
};

inline int firstLane(LaneMask lanes) { return __builtin_ctz(lanes); }
inline int countLanes(LaneMask lanes) { return __builtin_popcount(lanes); }

// 1 << lane as a table, which vectorises on processors that cannot shift each element by its own amount.
struct LaneBits {
  alignas(64) LaneMask bit[kLanes] = {};
  constexpr LaneBits() {
    for (int lane = 0; lane < kLanes; lane++) bit[lane] = 1u << lane;
  }
};
inline constexpr LaneBits kLaneBits;

// for (int lane : EachLane{mask})
struct EachLane {
  LaneMask rest;
  EachLane begin() const { return *this; }
  EachLane end() const { return {0}; }
  int operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator!=(EachLane other) const { return rest != other.rest; }
};

template <class To, class From>
inline To bitCast(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

}  // namespace icuda::cpu
