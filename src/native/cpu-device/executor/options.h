#pragma once

#include <cstdlib>

namespace icuda::cpu {

// The checks that the environment variables turn on in this process.
struct Options {
  bool sanitize = getenv("ICUDA_CPU_SANITIZE") != nullptr;
  bool trace = getenv("ICUDA_CPU_TRACE") != nullptr;
};

inline const Options& options() {
  static const Options instance;
  return instance;
}

}  // namespace icuda::cpu
