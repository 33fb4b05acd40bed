#pragma once

#include <cstddef>

namespace icuda::tuning {

// Gets the GPU ready for a timed run. Its kernels' names start with `icuda_`, which keeps them out of device time.
class Conditioner {
 public:
  Conditioner() = default;
  ~Conditioner();
  Conditioner(const Conditioner&) = delete;

  // Empties the L2 cache of the user's data. False if there is no memory left to do that with.
  bool flushCache();
  // Launches an empty kernel, so that the timed one does not pay for CUPTI setting up a buffer after each flush.
  void primeTimer();
  // The median device time of a kernel that does nothing, or 0 without CUPTI.
  double timeEmptyKernel();

 private:
  void* buffer_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace icuda::tuning
