#include "warp.h"

#include "program.h"

namespace icuda::cpu {

void Frame::prepare(const Function& callee, u32 base) {
  if (!storage || capacity < callee.registerBytes) {
    storage = alignedBuffer(callee.registerBytes);
    capacity = callee.registerBytes;
  }
  function = &callee;
  registers = storage.get() + callee.registerBytes;
  localBase = base;
  localEnd = base + callee.localBytes;
}

void Warp::growLocal(u32 bytes) {
  size_t needed = (size_t{bytes} + 15) / 16 * 16 * kLanes;
  if (local.size() < needed) local.resize(needed);
}

// Picks the path to run next. Also sets `limit` to where the next ready path in the same call waits.
bool Warp::takeNextPath(Path& path) {
  auto precedes = [](const Path& a, const Path& b) {
    if (a.frame->depth != b.frame->depth) return a.frame->depth > b.frame->depth;
    return a.next < b.next;
  };
  int best = -1;
  for (int i = 0; i < pathCount; i++)
    if (paths[i].state == Path::ready && (best < 0 || precedes(paths[i], paths[best]))) best = i;
  if (best < 0) return false;

  path = paths[best];
  paths[best] = paths[--pathCount];
  limit = kSuspended;
  for (int i = pathCount - 1; i >= 0; i--) {
    const Path& other = paths[i];
    if (other.state != Path::ready || other.frame != path.frame) continue;
    if (other.next == path.next) {
      path.lanes |= other.lanes;
      paths[i] = paths[--pathCount];
    } else if (other.next < limit) {
      limit = other.next;
    }
  }
  return true;
}

void Warp::run() {
  pause = Pause::none;
  for (Path path; pause == Pause::none && takeNextPath(path);) {
    activate(path);
    const Instruction* next = path.next;
    while (next < limit) next = next->run(next, *this);
    if (next != kSuspended) suspend(next, Path::ready);
  }

  // Paths that were deferred have now let the others run, so they become ready, and the warp yields.
  runnable = false;
  for (int i = 0; i < pathCount; i++) {
    if (paths[i].state == Path::deferred && pause != Pause::outOfTime) {
      paths[i].state = Path::ready;
      pause = Pause::polling;
    }
    runnable |= paths[i].state == Path::ready;
  }
}

void runSetup(const Function& function, const Launch* launch) {
  Warp warp;
  warp.launch = launch;
  warp.root.function = &function;
  warp.alive = kAllLanes;
  warp.activate({function.setup, &warp.root, kAllLanes, Path::ready, 0});
  for (const Instruction* next = function.setup; next != function.entry;) {
    // Outputs are always found from `registers`, and these lie among the shared values.
    warp.registers = reinterpret_cast<char*>(const_cast<Instruction*>(next));
    next = next->run(next, warp);
  }
}

}  // namespace icuda::cpu
