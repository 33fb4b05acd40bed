// Launching kernels, and asking about them.
#include <algorithm>
#include <cstring>

#include "../executor/limits.h"
#include "activity.h"
#include "registry.h"

namespace icuda::cpu {
namespace {

struct Configuration {
  dim3 grid, block;
  size_t sharedBytes;
  cudaStream_t stream;
};

// A stack, since a launch's arguments may themselves launch.
thread_local std::vector<Configuration> configurations;

size_t roundUpTo(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Registers are given to warps 256 at a time, from four equal banks.
int warpsThatFit(const Function& kernel) {
  constexpr int kBanks = 4;
  return limits::kRegisters / kBanks / roundUpTo(std::max(kernel.registers, 1u) * kLanes, 256) * kBanks;
}

int maxThreads(const Function& kernel) {
  return std::min<int>(warpsThatFit(kernel) * kLanes, kernel.maxThreads ? kernel.maxThreads : limits::kThreadsPerBlock);
}

size_t maxDynamicShared(const Function& kernel) {
  if (kernel.maxDynamicSharedBytes >= 0) return kernel.maxDynamicSharedBytes;
  return limits::kSharedPerBlock - std::min<size_t>(kernel.staticSharedBytes, limits::kSharedPerBlock);
}

int blocksPerMultiprocessor(const Function& kernel, int threads, size_t dynamicShared) {
  if (threads > maxThreads(kernel) || dynamicShared > maxDynamicShared(kernel)) return 0;
  int warps = (threads + kLanes - 1) / kLanes;
  size_t shared = roundUpTo(kernel.staticSharedBytes + dynamicShared + limits::kSharedReserved, 128);
  return std::min({limits::kBlocksPerMultiprocessor, limits::kThreadsPerMultiprocessor / kLanes / warps,
                   warpsThatFit(kernel) / warps, int(limits::kSharedPerMultiprocessor / shared)});
}

cudaError_t checkShape(const Launch& launch, size_t dynamicShared) {
  constexpr cudaError_t kBadShape = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  for (int axis = 0; axis < 3; axis++)
    if (launch.grid[axis] - 1 >= limits::kGrid[axis] || launch.block[axis] - 1 >= limits::kBlock[axis])
      return kBadShape;
  const Function& kernel = *launch.kernel;
  u32 threads = launch.threadsPerBlock();
  if (threads > limits::kThreadsPerBlock) return kBadShape;
  if (dynamicShared > maxDynamicShared(kernel)) return cudaErrorInvalidValue;
  if (kernel.stackBytes > limits::kLocalPerThread) return cudaErrorInvalidValue;
  if (kernel.maxThreads && threads > kernel.maxThreads) return cudaErrorInvalidValue;
  return int(threads) > maxThreads(kernel) ? cudaErrorLaunchOutOfResources : cudaSuccess;
}

void run(Launch launch, const std::string& arguments, bool cooperative) {
  constexpr size_t kMostArgumentBytes = 32764, kWorkspaceBytes = 64;
  static const Region argumentSpace = memory::allocate(kMostArgumentBytes, MemoryKind::internal).value();
  static const Region workspace = memory::allocate(kWorkspaceBytes, MemoryKind::internal).value();
  memcpy(argumentSpace.storage, arguments.data(), arguments.size());
  launch.arguments = argumentSpace;
  launch.gridWorkspace = cooperative ? workspace.begin : 0;
  launch.stackLimit = device().stackLimit;
  launch.heapLimit = device().heapLimit;

  double started = now();
  LaunchResult result = execute(launch);
  device().pendingFault = cudaError_t(result.error);
  int resident = blocksPerMultiprocessor(*launch.kernel, launch.threadsPerBlock(), launch.dynamicSharedBytes);
  activity::launched(launch, result.counts, resident, now() - started);
}

template <class Body>
cudaError_t withKernel(const void* stub, Body body) {
  return call([&]() -> cudaError_t {
    Function* kernel;
    cudaError_t error = findKernel(stub, kernel);
    return error ? error : body(*kernel);
  });
}

cudaError_t launchKernel(const void* stub, const Configuration& c, void** arguments, bool cooperative) {
  return withKernel(stub, [&](Function& kernel) {
    Launch launch{&kernel, {c.grid.x, c.grid.y, c.grid.z}, {c.block.x, c.block.y, c.block.z}, u32(c.sharedBytes)};
    if (cudaError_t error = checkShape(launch, c.sharedBytes)) return error;
    u64 resident = blocksPerMultiprocessor(kernel, launch.threadsPerBlock(), c.sharedBytes) * limits::kMultiprocessors;
    if (cooperative && launch.blockCount() > resident) return cudaErrorCooperativeLaunchTooLarge;
    if (!arguments && !kernel.parameters.empty()) return cudaErrorInvalidValue;

    std::string bytes;
    for (auto [offset, size] : kernel.parameters) {
      bytes.resize(offset);
      bytes.append(static_cast<const char*>(*arguments++), size);
    }
    return submit(c.stream, [launch, bytes = std::move(bytes), cooperative] { run(launch, bytes, cooperative); });
  });
}

}  // namespace

ICUDA_API unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream) {
  configurations.push_back({grid, block, sharedBytes, stream});
  return 0;
}

ICUDA_API cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, cudaStream_t* stream) {
  if (configurations.empty()) return setLastError(cudaErrorMissingConfiguration);
  const Configuration& top = configurations.back();
  *grid = top.grid, *block = top.block, *sharedBytes = top.sharedBytes, *stream = top.stream;
  configurations.pop_back();
  return cudaSuccess;
}

ICUDA_API cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t sharedBytes,
                                       cudaStream_t stream) {
  return launchKernel(stub, {grid, block, sharedBytes, stream}, arguments, false);
}

ICUDA_API cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                         size_t sharedBytes, cudaStream_t stream) {
  return launchKernel(kernel, {grid, block, sharedBytes, stream}, arguments, false);
}

ICUDA_API cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                                  size_t sharedBytes, cudaStream_t stream) {
  return launchKernel(stub, {grid, block, sharedBytes, stream}, arguments, true);
}

ICUDA_API cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  if (!config) return setLastError(cudaErrorInvalidValue);
  bool cooperative = false;
  // The other attributes are hints about scheduling and caches.
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const cudaLaunchAttribute& attribute = config->attrs[i];
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative;
    if (attribute.id == cudaLaunchAttributeClusterDimension) return setLastError(unsupported("thread block clusters"));
  }
  Configuration c{config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
  return launchKernel(stub, c, arguments, cooperative);
}

ICUDA_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  return withKernel(stub, [&](Function& kernel) {
    cudaFuncAttributes found{};
    found.sharedSizeBytes = kernel.staticSharedBytes;
    found.localSizeBytes = kernel.stackBytes;
    found.maxThreadsPerBlock = maxThreads(kernel);
    found.numRegs = kernel.registers;
    found.ptxVersion = found.binaryVersion = kernel.module->target;
    found.maxDynamicSharedSizeBytes = maxDynamicShared(kernel);
    found.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    return storeTo(attributes, found);
  });
}

ICUDA_API cudaError_t cudaFuncGetName(const char** name, const void* stub) {
  return withKernel(stub, [&](Function& kernel) { return storeTo(name, kernel.name.c_str()); });
}

ICUDA_API cudaError_t cudaFuncGetParamInfo(const void* stub, size_t index, size_t* offset, size_t* bytes) {
  return withKernel(stub, [&](Function& kernel) {
    if (index >= kernel.parameters.size()) return cudaErrorInvalidValue;
    if (bytes) *bytes = kernel.parameters[index].bytes;
    return storeTo(offset, kernel.parameters[index].offset);
  });
}

ICUDA_API cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  return withKernel(stub, [&](Function& kernel) {
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
      return value >= -1 && value <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return unsupported("thread block clusters");
    if (value < 0 || kernel.staticSharedBytes + value > limits::kSharedPerBlockOptIn) return cudaErrorInvalidValue;
    kernel.maxDynamicSharedBytes = value;
    return cudaSuccess;
  });
}

ICUDA_API cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
  return withKernel(stub, [](Function&) { return cudaSuccess; });
}

ICUDA_API cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig) {
  return withKernel(stub, [](Function&) { return cudaSuccess; });
}

ICUDA_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* stub, int threads,
                                                                             size_t sharedBytes, unsigned) {
  return withKernel(stub, [&](Function& kernel) {
    return threads > 0 ? storeTo(blocks, blocksPerMultiprocessor(kernel, threads, sharedBytes)) : cudaErrorInvalidValue;
  });
}

ICUDA_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int threads,
                                                                    size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, sharedBytes, 0);
}

}  // namespace icuda::cpu
