// Each kernel, copy and NVTX range of a cell, with its place in time. It is kept only on request.
#pragma once

#include <string_view>

#include "runtime.h"

namespace icuda::watch::timeline {

// Nanoseconds, on the clock of CUPTI's records.
uint64_t now();
bool isKept();

// `kind` is "kernel", "transfer" or "range". `start` is 0 where it is not known.
void add(const char* kind, std::string_view name, uint64_t lane, uint64_t start, double seconds);
// Records that a graph ran, whose kernels may not have run one after another.
void sawGraph();

// ICUDA_TIMELINE=on has the cell's timeline sent at its end.
void beginCell();
void endCell();

}  // namespace icuda::watch::timeline
