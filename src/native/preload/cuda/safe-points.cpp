#include "safe-points.h"

#include <signal.h>

#include <cstring>
#include <utility>

#include "launches.h"
#include "runtime.h"

namespace icuda::watch::safePoints {
namespace {

// The kernel repeats its request. Until this many have come, a cell in a loop gets to finish the step that it is in.
constexpr int kRequestsToLeaveStep = 4;

std::atomic<int> requests;
uint64_t passed, stopAt;
bool hasLooped;
// Set on the thread that runs the cell.
thread_local void (*leave)() __attribute__((tls_model("initial-exec")));

void pass(const char* call, int requestsNeeded) {
  // A capture that was left open would make every later call fail.
  if (++passed != stopAt && (requests < requestsNeeded || launches::capturing())) return;
  stopAt = passed;
  Message(kind::cellStopped, Record().add("call", call)).withStack().send();
  leave();
}

}  // namespace

void begin(uint64_t stoppedAt, void (*leaveCell)()) {
  struct sigaction action = {};
  action.sa_handler = [](int) { requests++; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGURG, &action, nullptr);
  requests = 0, passed = 0, stopAt = stoppedAt, hasLooped = false, leave = leaveCell;
}

uint64_t end() { return std::exchange(leave, nullptr) && passed == stopAt ? stopAt : 0; }

void atLoop() {
  if (leave) hasLooped = true, pass("", 1);
}

void before(const Call& call) {
  if (!leave || InternalCalls::active()) return;
  // A launch with <<< >>> is several calls, of which only the first is a place to stop.
  if (!strcmp(call.entry.name, "__cudaPushCallConfiguration") || strncmp(call.entry.name, "__", 2))
    pass(call.entry.name, hasLooped ? kRequestsToLeaveStep : 1);
}

}  // namespace icuda::watch::safePoints

void icuda::native::beginSafePoints(uint64_t stoppedAt, void (*leave)()) { watch::safePoints::begin(stoppedAt, leave); }
uint64_t icuda::native::endSafePoints() { return watch::safePoints::end(); }

// Declared in icuda/cell.h.
ICUDA_EXPORT bool icuda_safe_point() { return icuda::watch::safePoints::atLoop(), false; }
