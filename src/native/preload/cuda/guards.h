// Known bytes on both sides of an allocation. A GPU faults only on memory that is not mapped at all, so a small overrun
// would otherwise go unseen.
#pragma once

#include "allocations.h"

namespace icuda::watch::guards {

// The alignment that cudaMalloc gives.
constexpr size_t kBytes = 512;

// Whether a new allocation of this size should have guards.
bool suit(size_t bytes);
void lay(const Allocation& allocation);
void forget(const Allocation& allocation);

// These report the first guard that was written to.
void checkBeforeFree(const Allocation& allocation);
void checkAll();

// The size to give the runtime for a copy or memset: one that runs into a guard must fail as it would without.
size_t spanFor(const void* pointer, size_t bytes);

// Another process is given the start of the guard. These two move its pointer to the data, and back.
int openShared(Call&);
int closeShared(Call&);

// The device's streams have gone.
void reset(int device);

}  // namespace icuda::watch::guards
