// One run of a kernel over its grid.
#pragma once

#include <optional>
#include <string>

#include "finding.h"
#include "program.h"

namespace icuda::cpu {

struct Counts {
  u64 bytesRead = 0, bytesWritten = 0;  // of global memory
  u64 globalRequests = 0;
  u64 sectors = 0, idealSectors = 0;
  u64 sharedRequests = 0;
  u64 bankConflicts = 0;  // passes over the banks beyond the fewest possible
  u64 branches = 0, divergentBranches = 0;

  Counts& operator+=(const Counts& other);
  native::Record record() const;
};

struct Launch {
  Function* kernel;
  u32 grid[3], block[3];
  u32 dynamicSharedBytes;
  Region arguments;
  u64 gridWorkspace;  // what cooperative groups synchronise a grid through, or 0
  u64 stackLimit, heapLimit;

  u64 blockCount() const { return u64{grid[0]} * grid[1] * grid[2]; }
  u32 threadsPerBlock() const { return block[0] * block[1] * block[2]; }
};

struct LaunchResult {
  Counts counts;
  int error = 0;
};

// Runs the launch to its end or its first fault, and reports what it did wrong. One launch runs at a time.
LaunchResult execute(const Launch& launch);

// Writes what kernels have printed to stdout.
void flushDeviceOutput();

// Seconds on a clock that never goes back.
double now();

}  // namespace icuda::cpu
