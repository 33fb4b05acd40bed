// Guard bytes (red zones) on both sides of an allocation. A GPU faults only on unmapped memory, so a small overrun
// would otherwise go unseen.
#pragma once

#include "allocations.h"

namespace icuda::watch::guards {

// The size of one guard, which keeps cudaMalloc's alignment.
constexpr size_t kBytes = 512;

// Whether a new allocation of this size should have guards.
bool appliesTo(size_t bytes);
void writePattern(const Allocation& allocation);
void forget(const Allocation& allocation);

// These report the first guard that was written to.
void checkBeforeFree(const Allocation& allocation);
void checkAll();

// The size to give the runtime for a copy or memset: one that runs into a guard must fail as it would without.
size_t sizeToForward(const void* pointer, size_t bytes);

// An IPC handle points to the start of the guard. These two move the opened pointer to the data, and back.
int openShared(Call&);
int closeShared(Call&);

// Forgets our stream on this device, after cudaDeviceReset.
void reset(int device);

}  // namespace icuda::watch::guards
