#include "gangs.h"

#include <algorithm>

#include "program.h"

namespace icuda::cpu {

bool Gangs::run(const Function& kernel) {
  const GangHandler* handlers = kernel.gangHandlers.data();
  const Instruction* first = kernel.setup;
  while (count) {
    if (loopBudget <= 0) {
      loopBudget = Warp::kTimeSlice;
      return false;
    }
    int earliest = 0;
    for (int i = 1; i < count; i++)
      if (ready[i].next < ready[earliest].next) earliest = i;
    const Instruction* next = ready[earliest].next;
    active = ready[earliest].members;
    ready[earliest] = ready[--count];
    limit = kSuspended;
    for (int i = 0; i < count; i++) limit = std::min(limit, ready[i].next);

    while (next < limit) next = handlers[next - first](next, *this);
    if (next != kSuspended) add(next, active);
  }
  return true;
}

const Instruction* eachWarp(const Instruction* in, Gangs& gangs) {
  const Instruction* next = nullptr;
  for (int i : EachLane{gangs.active}) next = in->run(in, *gangs.warps[i]);
  return next;
}

const Instruction* disband(const Instruction* in, Gangs& gangs) {
  gangs.detach(gangs.active, in);
  return kSuspended;
}

}  // namespace icuda::cpu
