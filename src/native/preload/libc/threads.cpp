// Interposes the calls that start and join threads, since a snapshot holds only the thread that forks it.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <set>

#include "effects.h"
#include "never-destroyed.h"

namespace icuda::native {
namespace {

// The process whose cells have started threads. A child of its fork() has none of them.
std::atomic<pid_t> owner;
std::atomic<size_t> started, running;
std::mutex lock;
auto& joinable() { return neverDestroyed<std::set<pthread_t>>(); }
thread_local bool isUsers __attribute__((tls_model("initial-exec")));

struct Start {
  void* (*function)(void*);
  void* argument;
};

void* runUserThread(void* start) {
  // Made before the user's thread-local variables, so destroyed after them.
  static thread_local struct Count {
    ~Count() { running--; }
  } count;
  (void)count;
  isUsers = true;
  auto [function, argument] = *static_cast<Start*>(start);
  delete static_cast<Start*>(start);
  return function(argument);
}

// Before the call that gives the handle up, after which a new thread may get the same one.
void forget(pthread_t thread) {
  if (owner != getpid()) return;
  std::lock_guard guard(lock);
  joinable().erase(thread);
}

}  // namespace

bool inUserThread() { return isUsers && owner == getpid(); }

ThreadCounts userThreads() {
  std::lock_guard guard(lock);
  return {started, running, joinable().size()};
}

}  // namespace icuda::native

using namespace icuda::native;

#pragma GCC visibility push(default)
extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  if (!isWatched(ICUDA_CALLER)) return ICUDA_NEXT(pthread_create)(thread, attributes, function, argument);
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes) pthread_attr_getdetachstate(attributes, &state);
  auto* start = new Start{function, argument};
  std::lock_guard guard(lock);
  owner = getpid();
  started++, running++;
  int error = ICUDA_NEXT(pthread_create)(thread, attributes, runUserThread, start);
  if (error) running--, delete start;
  if (!error && state == PTHREAD_CREATE_JOINABLE) joinable().insert(*thread);
  return error;
}

int pthread_join(pthread_t thread, void** result) { return forget(thread), ICUDA_NEXT(pthread_join)(thread, result); }
int pthread_detach(pthread_t thread) noexcept { return forget(thread), ICUDA_NEXT(pthread_detach)(thread); }
}
#pragma GCC visibility pop
