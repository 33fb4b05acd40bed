// The notebook's variables, as the worker holds them.
#pragma once

#include <vector>

#include "protocol/channel.h"

namespace icuda::cell {

// What a run that is not kept declares only hides the notebook's own, until the next run begins.
void beginRun(long firstSerial, bool isKept);
// The variables that the run made, and a digest of each that it could have changed.
native::Record describeRun();

}  // namespace icuda::cell
