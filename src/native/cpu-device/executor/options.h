// The checks that the environment variables turn on in this process.
#pragma once

#include <cstdlib>

namespace icuda::cpu {

// Fixed from the start, since the sanitizer must see every allocation and write.
inline bool isSanitizing() {
  static const bool isOn = getenv("ICUDA_CPU_SANITIZE");
  return isOn;
}

inline bool isTracing() { return getenv("ICUDA_CPU_TRACE"); }

}  // namespace icuda::cpu
