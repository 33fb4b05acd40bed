#include "pattern.h"

#include <algorithm>

#include "lanes.h"

namespace icuda::cpu {

bool Pattern::learn(const Instruction* owner, LaneMask active, s32 scale, u32 bytes) {
  instruction = nullptr;
  s32 least = 0, most = 0;
  for (int lane = 0; lane < kLanes; lane++) {
    isActive[lane] = active & kLaneBits.bit[lane] ? -1 : 0;
    steps[lane] &= isActive[lane];
    least = std::min(least, steps[lane]);
    most = std::max(most, steps[lane]);
  }
  s64 low = s64{least} * scale, high = s64{most} * scale;
  if (low != s32(low) || high != s32(high)) return false;

  instruction = owner;
  lanes = active;
  lowestStep = least, highestStep = most;
  lowest = std::min(low, high), highest = std::max(low, high);
  u32 bits = 0;
  for (int lane = 0; lane < kLanes; lane++) bits |= offsets[lane] = steps[lane] * scale;
  offsetBits = bits;
  bytesMoved = countLanes(active) * bytes;
  costTag = ~0u;
  costs.fill(kUncounted);

  for (int group = 0; group < kGroups; group++) {
    const s32* own = offsets + group * kGroupLanes;
    u32 gaps = 0, differences = 0;
    for (int i = 0; i < kGroupLanes; i++) {
      gaps |= u32(own[i]) - own[0] - i * bytes;
      differences |= u32(own[i]) - own[0];
    }
    u8 present = active >> group * kGroupLanes;
    groups[group] = !present          ? absent
                    : present != 0xff ? scattered
                    : !gaps           ? consecutive
                    : !differences    ? same
                                      : scattered;
  }
  return true;
}

// An aligned access of up to 16 bytes lies in one sector.
u32 countSectors(const u32* addresses, LaneMask lanes) {
  alignas(32) u32 sectors[kLanes];
  ICUDA_EVERY_LANE(lane) sectors[lane] = addresses[lane] / kSectorBytes;
  u32 count = 0;
  for (LaneMask rest = lanes; rest; count++)
    rest &= ~lanesWhere([&, sector = sectors[firstLane(rest)]](int lane) { return sectors[lane] == sector; });
  return count;
}

// The 32 banks serve 128 bytes in a pass: a whole warp of words, half a warp of 8-byte values or a quarter of 16-byte
// ones. Lanes that want the same word share it.
u32 countBankConflicts(const u32* addresses, LaneMask lanes, u32 bytes) {
  u32 unit = std::max(bytes, 4u), lanesPerPass = 128 / unit, shift = __builtin_ctz(unit);
  alignas(32) u32 words[kLanes];
  ICUDA_EVERY_LANE(lane) words[lane] = addresses[lane] >> shift;
  u32 conflicts = 0;
  for (u32 first = 0; first < kLanes; first += lanesPerPass) {
    u8 load[kLanes] = {}, most = 1;
    u32 wanted[kLanes][kLanes];
    for (int lane : EachLane{lanes & (kAllLanes >> (kLanes - lanesPerPass)) << first}) {
      u32 word = words[lane], bank = word & (lanesPerPass - 1);
      u32* end = wanted[bank] + load[bank];
      if (std::find(wanted[bank], end, word) != end) continue;
      *end = word;
      most = std::max(most, ++load[bank]);
    }
    conflicts += most - 1;
  }
  return conflicts;
}

}  // namespace icuda::cpu
