#pragma once

#include <vector>

#include "handles.h"

namespace icuda::cpu {

// Work in the order in which it was captured or added, which respects every dependency.
using Graph = std::vector<Work>;

inline auto& graphs() { return neverDestroyed<Handles<cudaGraph_t, Graph>>(); }

}  // namespace icuda::cpu
