#pragma once

#include "call.h"

namespace icuda::cpu {

// One end of a copy: rows `pitch` apart, in slices of `sliceRows` rows.
struct Side {
  const void* pointer;
  size_t pitch = 0, sliceRows = 0;
};

// A copy that the host waits for has no stream. The extent's width is in bytes.
using OptionalStream = std::optional<cudaStream_t>;
cudaError_t copy(Side to, Side from, cudaExtent extent, cudaMemcpyKind kind, OptionalStream stream);

}  // namespace icuda::cpu
