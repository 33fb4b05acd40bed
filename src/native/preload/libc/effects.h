// A cell's side effects outside its process. The Jupyter kernel records each, and in a replay supplies its result.
#pragma once

#include <cerrno>
#include <string>

#include "preload/interpose.h"

#define ICUDA_CALLER __builtin_return_address(0)

namespace icuda::native {

// Whether this call is from a cell that is running or a thread that one started, and not from the driver or a tool.
bool isWatched(const void* caller);
bool inUserThread();

std::string absolutePath(int folder, const char* path);

// Does a thing that must happen only once, or returns what it returned that time.
template <class Act>
int once(Record what, Act act) {
  auto recorded = Message(kind::effectAct, std::move(what)).ask();
  if (!recorded.empty()) return errno = std::stoi(recorded[1]), std::stoi(recorded[0]);
  int result = act();
  int error = errno;
  Message(kind::effectActed, Record().add("result", result).add("error", error)).send();
  return errno = error, result;
}

}  // namespace icuda::native
