// The places where an interrupted cell can stop and keep its state: the top of one of its loops, or a CUDA call.
#pragma once

#include "call.h"

namespace icuda::watch::safePoints {

// Does not return if the cell is to stop here.
void before(const Call& call);

}  // namespace icuda::watch::safePoints
