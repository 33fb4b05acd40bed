// The device has the limits of an A100, whose compute capability (8.0) the cells are compiled for.
#pragma once

#include <cstddef>

namespace icuda::cpu::limits {

constexpr int kMultiprocessors = 108;
constexpr int kThreadsPerBlock = 1024;
constexpr int kThreadsPerMultiprocessor = 2048;
constexpr int kBlocksPerMultiprocessor = 32;
constexpr int kRegisters = 65536;
constexpr unsigned kBlock[3] = {1024, 1024, 64};
constexpr unsigned kGrid[3] = {2147483647, 65535, 65535};
constexpr size_t kSharedPerBlock = 48 * 1024;
constexpr size_t kSharedPerBlockOptIn = 163 * 1024;
constexpr size_t kSharedPerMultiprocessor = 164 * 1024;
constexpr size_t kSharedReserved = 1024;
constexpr size_t kLocalPerThread = 512 * 1024;
constexpr size_t kAlignment = 512;

}  // namespace icuda::cpu::limits
