// The notebook's variables, as the worker holds them.
#pragma once

#include <vector>

#include "protocol/channel.h"

namespace icuda::cell {

// Starts a run. Unless `isKept`, its variables only shadow the notebook's, and are destroyed when the next run begins.
void beginRun(long firstSerial, bool isKept);
// The variables that the run made, and a digest of each that it could have changed.
native::Record describeRun();
// Flushes the variables that are output streams, as the C library does for every FILE.
void flushStreams();

}  // namespace icuda::cell
