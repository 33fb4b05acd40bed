#include "guards.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "launches.h"
#include "timing.h"

namespace icuda::watch::guards {
namespace {

// The limit on guarded allocations, since each is checked after every cell that launches a kernel.
constexpr int kMostGuarded = 256;

struct State {
  std::atomic<int> guarded{0};
  std::atomic<uint64_t> checkedAt{0};
  std::atomic<bool> reported{false};
  std::map<int, cudaStream_t> streams;
  std::set<Word> shifted;
};

// The fill bytes, each near zero as a float or double. Allocations differ, so that `a[i] = b[i]` is detected too.
constexpr unsigned char kFirstPattern = 0x85, kPatterns = 29;
unsigned char patternOf(const Allocation& allocation) { return kFirstPattern + allocation.serial % kPatterns; }

// A stream of our own, since waiting for the user's would change what their code overlaps.
cudaStream_t streamOf(int device) {
  {
    std::lock_guard lock(tableMutex());
    if (cudaStream_t known = neverDestroyed<State>().streams[device]) return known;
  }
  cudaStream_t stream = nullptr;
  RUNTIME(cudaStreamCreateWithFlags)(&stream, cudaStreamNonBlocking);
  timing::ignoreStream(stream);
  std::lock_guard lock(tableMutex());
  return neverDestroyed<State>().streams[device] = stream;
}

bool transfer(const Allocation& allocation, unsigned char* bytes, bool toDevice) {
  cudaStream_t stream = streamOf(allocation.device);
  auto copy = [&](char* guard, unsigned char* host, size_t size) {
    if (!size) return;
    if (toDevice)
      RUNTIME(cudaMemcpyAsync)(guard, host, size, cudaMemcpyDefault, stream);
    else
      RUNTIME(cudaMemcpyAsync)(host, guard, size, cudaMemcpyDefault, stream);
  };
  copy(allocation.region.base - allocation.guardBefore, bytes + kBytes - allocation.guardBefore,
       allocation.guardBefore);
  copy(allocation.region.base + allocation.region.bytes, bytes + kBytes, allocation.guardAfter);
  return RUNTIME(cudaStreamSynchronize)(stream) == cudaSuccess;
}

void check(const Allocation& allocation) {
  State& state = neverDestroyed<State>();
  uint64_t launched = launches::latest();
  if (!allocation.guardAfter || state.reported || launched < std::max(allocation.serial, state.checkedAt.load()))
    return;
  int device = -1;
  RUNTIME(cudaGetDevice)(&device);
  unsigned char bytes[2 * kBytes], pattern = patternOf(allocation);
  memset(bytes, pattern, sizeof bytes);
  if (device != allocation.device || !transfer(allocation, bytes, false)) return;

  // Offsets from the allocation's start.
  std::vector<double> changed;
  for (size_t i = 0; i < sizeof bytes; i++)
    if (bytes[i] != pattern) changed.push_back(double(i) - kBytes + (i < kBytes ? 0 : allocation.region.bytes));
  if (changed.empty() || state.reported.exchange(true)) return;
  Record fields;
  fields.add("base", static_cast<const void*>(allocation.region.base)).add("changed", changed);
  Message(kind::cudaOverrun, fields).withDeviceState().send();
}

}  // namespace

bool appliesTo(size_t bytes) {
  static const bool wanted = !onCpuDevice() && !underTool() && !settingIs("ICUDA_GUARDS", "off");
  return wanted && bytes > 0 && bytes < SIZE_MAX / 2 && !InternalCalls::active() && !launches::capturing() &&
         neverDestroyed<State>().guarded < kMostGuarded;
}

void writePattern(const Allocation& allocation) {
  neverDestroyed<State>().guarded++;
  unsigned char bytes[2 * kBytes];
  memset(bytes, patternOf(allocation), sizeof bytes);
  InternalCalls internal;
  transfer(allocation, bytes, true);
}

void forget(const Allocation& allocation) {
  if (allocation.guardAfter) neverDestroyed<State>().guarded--;
}

void checkBeforeFree(const Allocation& allocation) {
  if (!allocation.guardAfter || launches::capturing()) return;
  InternalCalls internal;
  // Freeing waits for the device in any case.
  if (RUNTIME(cudaDeviceSynchronize)() == cudaSuccess) check(allocation);
}

void checkAll() {
  State& state = neverDestroyed<State>();
  if (!state.guarded || launches::latest() < state.checkedAt) return;
  InternalCalls internal;
  for (const Allocation& allocation : allocations::live()) check(allocation);
  state.checkedAt = nextSerial();
}

size_t sizeToForward(const void* pointer, size_t bytes) {
  if (!neverDestroyed<State>().guarded || !bytes) return bytes;
  auto address = static_cast<const char*>(pointer);
  for (const char* near : {address, address - kBytes, address + kBytes}) {
    auto allocation = allocations::holding(near);
    if (!allocation || !allocation->guardAfter) continue;
    const char *begin = allocation->region.base, *end = begin + allocation->region.bytes;
    if (address < begin - allocation->guardBefore || address >= end + allocation->guardAfter) continue;
    bool fits = address >= begin && address <= end && bytes <= size_t(end - address);
    return fits ? bytes : std::max(bytes, size_t(end + allocation->guardAfter - address) + 1);
  }
  return bytes;
}

int openShared(Call& call) {
  if (int status = call.forward()) return status;
  unsigned char bytes[kBytes];
  InternalCalls internal;
  if (RUNTIME(cudaMemcpy)(bytes, *call.as<void**>(0), kBytes, cudaMemcpyDefault)) return cudaSuccess;
  bool isPattern = bytes[0] >= kFirstPattern && bytes[0] < kFirstPattern + kPatterns;
  if (!isPattern || std::count(bytes, bytes + kBytes, bytes[0]) != kBytes) return cudaSuccess;
  std::lock_guard lock(tableMutex());
  neverDestroyed<State>().shifted.insert(*call.as<Word*>(0) += kBytes);
  return cudaSuccess;
}

int closeShared(Call& call) {
  std::unique_lock lock(tableMutex());
  size_t shift = neverDestroyed<State>().shifted.erase(call.words[0]) * kBytes;
  lock.unlock();
  return call.forward(0, call.words[0] - shift);
}

void reset(int device) {
  std::lock_guard lock(tableMutex());
  neverDestroyed<State>().streams.erase(device);
}

}  // namespace icuda::watch::guards
