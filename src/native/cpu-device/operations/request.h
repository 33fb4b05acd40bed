// One warp's access to memory: where each lane's bytes are, once they have been checked and counted.
#pragma once

#include "../executor/worker.h"

namespace icuda::cpu {

// The `mode` of a memory operation, as lower/address.ts packs it.
struct AccessMode {
  enum Form : u32 { pointer, signedIndex, unsignedIndex };

  u32 bits;
  Space space() const { return Space(bits & 7); }
  // The first input is a 64-bit pointer, or a 32-bit index that is scaled and added to the second.
  Form form() const { return Form(bits >> 3 & 3); }
  u32 elements() const { return bits >> 5 & 7; }
  // Volatile or atomic: meant to be seen by other threads.
  bool strong() const { return bits >> 8 & 1; }
  bool inLibrary() const { return bits >> 9 & 1; }
  bool resultUnused() const { return bits >> 10 & 1; }
};

struct Target {
  char* data;
  u64 address;  // within its space
  Space space;
  Region region;  // empty for local memory
};

// Finds the bytes behind one lane's address, or throws the finding.
void locate(const Instruction* in, Warp& warp, int lane, Space space, u64 address, u32 bytes, AccessKind kind,
            Target& target);

// The slow path, lane by lane, for a request that has no pattern or is being sanitized or traced.
struct Request {
  union {
    Target targets[kLanes];  // left unset for inactive lanes
  };
  Request(const Instruction* in, Warp& warp, u32 bytes, AccessKind kind);
};

// The address that a lane's operands add up to.
u64 laneAddress(const Instruction* in, const Warp& warp, int lane);

}  // namespace icuda::cpu
