// A snapshot outlives the worker that forked it, so all of them need one parent that reports how each ends.
#pragma once

namespace icuda::native {

// Forks, and returns in the child. The parent stays behind until it has no descendants left. On descriptor 3 it writes
// the child's pid, then "PID EXIT-CODE SIGNAL" for each process that ends. runtime/supervisor.ts reads those lines.
void forkFromSupervisor();

}  // namespace icuda::native
