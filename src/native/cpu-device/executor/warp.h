// A warp, and the order in which its diverged lanes run.
//
// Lanes that are at the same instruction form a path. The path that is deepest in calls and earliest in the code runs
// first, and code is laid out so that this makes paths meet again where their branches join.
#pragma once

#include <vector>

#include "memory.h"

namespace icuda::cpu {

class Block;
struct Function;
struct Launch;
struct Worker;

// One call of a function, shared by the lanes that made it together.
struct Frame {
  const Function* function = nullptr;
  char* registers = nullptr;  // the top: registers lie below
  Frame* caller = nullptr;
  const Instruction* returnTo = nullptr;
  LaneMask lanes = 0;  // those that have not yet returned
  u32 depth = 0;
  u32 localBase = 0, localEnd = 0;
  u32 recursionBytes = 0;  // the stack that a GPU would have spent on recursion by now

  AlignedBuffer storage;
  u32 capacity = 0;

  void prepare(const Function& callee, u32 base);
};

struct Path {
  enum State : u8 { ready, deferred, atBarrier, atWarpSync };
  const Instruction* next;
  Frame* frame;
  LaneMask lanes;
  State state;
  u8 barrier;
};

// What a handler returns once the active lanes wait, or are gone. It lies beyond every limit.
inline const Instruction* const kSuspended = reinterpret_cast<const Instruction*>(~uintptr_t{0});

struct alignas(64) Warp {
  enum class Pause : u8 { none, outOfTime, polling };
  static constexpr int kTimeSlice = 4096;  // in loop iterations

  // The running path.
  char* registers;
  const Instruction* limit;  // where another path waits to be joined
  LaneMask active;
  bool whole;  // no other lane is alive, so registers may be written without a mask
  bool runnable;
  Pause pause;
  Frame* frame;

  Worker* worker;
  Block* block;
  LaneMask alive;
  int loopBudget;
  int pathCount;

  // Detects spin-waits: a loop that polls the same addresses on every iteration is waiting for another thread.
  u64 polled, polledBefore;

  const Launch* launch;
  u32 index;            // within the block
  LaneMask inWarpSync;  // the lanes that wait in a warp-level operation
  Path paths[kLanes];
  alignas(64) u32 threadIndex[3][kLanes];

  // Each lane's operand in a warp-level operation, and the lanes that it waits for.
  alignas(64) u64 offered[kLanes];
  LaneMask awaited[kLanes];
  LaneMask met;

  Frame root;
  std::vector<std::unique_ptr<Frame>> frames;
  std::vector<Frame*> spareFrames;
  std::vector<char> local;

  template <class T>
  T* at(const Instruction* instruction, Operand operand) const {
    char* base = operand < 0 ? registers : reinterpret_cast<char*>(const_cast<Instruction*>(instruction));
    return reinterpret_cast<T*>(base + operand);
  }

  // Local memory interleaves the lanes, 16 bytes each, so that it can grow and no access is split.
  static u32 localOffset(int lane, u32 address) { return (address / 16 * kLanes + lane) * 16 + address % 16; }
  void growLocal(u32 bytes);

  // Resets the warp for a new block. It has no path yet.
  void start(LaneMask lanes) {
    alive = lanes;
    inWarpSync = pathCount = 0;
    loopBudget = kTimeSlice;
    polled = polledBefore = 0;
    activate({nullptr, &root, lanes});
  }
  // Runs until every lane waits or is gone, or until `pause` is set.
  void run();

  void activate(const Path& path) {
    frame = path.frame;
    registers = frame->registers;
    active = path.lanes;
    whole = active == alive;
  }

  // Lanes at the same place and in the same state become one path.
  void add(const Path& path) {
    for (int i = 0; i < pathCount; i++) {
      Path& other = paths[i];
      if (other.next != path.next || other.frame != path.frame || other.state != path.state) continue;
      if (other.barrier != path.barrier) continue;
      other.lanes |= path.lanes;
      return;
    }
    paths[pathCount++] = path;
  }

  const Instruction* suspend(const Instruction* next, Path::State state, u8 barrier = 0) {
    add({next, frame, active, state, barrier});
    return kSuspended;
  }

  void notePoll(u64 address) { polled += address | 1; }

  // Completes each warp-level operation whose lanes have all arrived. See operations/collective.cpp.
  void completeWarpSyncs();

 private:
  bool takeNextPath(Path& path);
};

void runSetup(const Function& function, const Launch* launch);

}  // namespace icuda::cpu
