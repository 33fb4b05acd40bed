// Adds the limits of the device or a kernel to a message. Each adds nothing if the runtime cannot answer.
#pragma once

#include "runtime.h"

namespace icuda::watch {

void describeLimits(Record& fields);
void describeMemory(Record& fields);
void describeKernel(const void* stub, Record& fields);

}  // namespace icuda::watch
