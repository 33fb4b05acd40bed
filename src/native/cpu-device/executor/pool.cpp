#include "pool.h"

#include <sched.h>
#include <signal.h>

#include <thread>

namespace icuda::cpu {

Pool& Pool::instance() {
  static Pool& pool = *new Pool;
  return pool;
}

int Pool::cores() {
  static const int count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  }();
  return count;
}

Pool::Pool() {
  // Helpers inherit this mask, so an interrupt always reaches a thread of the user's.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  for (int number = 1; number < cores(); number++) std::thread(&Pool::serve, this, number).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Pool::start(std::function<void(int)> job) {
  {
    std::lock_guard lock(mutex_);
    job_ = std::move(job);
    open_ = true;
    round_++;
  }
  wake_.notify_all();
}

void Pool::finish(const std::function<void()>& meanwhile) {
  std::unique_lock lock(mutex_);
  open_ = false;
  while (!done_.wait_for(lock, std::chrono::milliseconds(250), [&] { return busy_ == 0; })) meanwhile();
}

void Pool::serve(int number) {
  std::unique_lock lock(mutex_);
  for (unsigned long served = 0;; served = round_) {
    wake_.wait(lock, [&] { return open_ && round_ != served; });
    busy_++;
    lock.unlock();
    job_(number);
    lock.lock();
    if (--busy_ == 0) done_.notify_one();
  }
}

}  // namespace icuda::cpu
