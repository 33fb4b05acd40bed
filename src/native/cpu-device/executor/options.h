#pragma once

#include <cstdlib>

namespace icuda::cpu {

// What CpuDevice.environment asked of this process.
struct Options {
  bool sanitize = getenv("ICUDA_CPU_SANITIZE") != nullptr;
  bool trace = getenv("ICUDA_CPU_TRACE") != nullptr;
};

inline const Options& options() {
  static const Options instance;
  return instance;
}

}  // namespace icuda::cpu
