// Runs the timed code of %%timeit and %%tune: one job for each reply from the Jupyter kernel, until a reply is empty.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "conditioner.h"
#include "snapshot.h"

namespace icuda::tuning {
namespace {

using Clock = std::chrono::steady_clock;
using Job = std::vector<std::string>;
using native::Record;

constexpr size_t mostInBatch = 2000;
// Waiting for a device that is idle takes less than this.
constexpr double idleWaitSeconds = 10e-6;

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }
size_t numberIn(const std::string& word) { return strtoull(word.c_str(), nullptr, 0); }

Record describeHardware() {
  native::InternalCalls internal;
  auto ask = [](cudaDeviceAttr attribute) {
    int device = 0, value = 0;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&value, attribute, device);
    return value;
  };
  // Cached, since querying a clock rate takes the driver a millisecond.
  static const Record known =
      Record()
          .add("capability", 10 * ask(cudaDevAttrComputeCapabilityMajor) + ask(cudaDevAttrComputeCapabilityMinor))
          .add("multiprocessors", ask(cudaDevAttrMultiProcessorCount))
          .add("clockKilohertz", ask(cudaDevAttrClockRate))
          .add("memoryKilohertz", ask(cudaDevAttrMemoryClockRate))
          .add("busBits", ask(cudaDevAttrGlobalMemoryBusWidth));
  return known;
}

class Server {
 public:
  Server(void (*call)(void*, int, int), void* code, int variant) : call_(call), code_(code), variant_(variant) {}

  // The answer says whether a CUDA call failed, and holds each run's device time, wall time and margin.
  Job perform(const Job& job) {
    samples_.clear();
    native::takeBusyTime();
    Record fields;
    if (job[0] == native::job::before) call_(code_, variant_, before);
    if (job[0] == native::job::first) runFirst(numberIn(job[1]));
    if (job[0] == native::job::spoil) spoil(job);
    if (job[0] == native::job::sample) fields.add("flushed", sample(job));
    if (job[0] == native::job::restore) isWhole_ &= snapshot_.restore();
    // The notebook's state is then put back, as after a crash.
    if (job[0] == native::job::quit) _Exit(0);

    fields.add("failed", hasFailed_).add("whole", isWhole_).add("allocated", allocatedBytes());
    fields.add("exact", isExact_);
    return native::Message(native::kind::tuningAnswer, fields)
        .payload(samples_.data(), samples_.size() * sizeof(double))
        .ask();
  }

 private:
  // Timing kernels singly agrees best with Nsight Compute, but would stop any overlap and adds to wall time.
  void runFirst(bool goesByDevice) {
    bool isSerial = time(first).isSerial;
    if (!goesByDevice || !usesGpu_ || !isSerial) return;
    static const double fromInside = conditioner_.timeEmptyKernel();
    native::timeKernelsSingly();
    static const double fromOutside = conditioner_.timeEmptyKernel();
    marginPerKernel_ = std::max(0.0, fromOutside - fromInside);
  }

  native::BusyTime time(Step step) {
    Clock::time_point start = Clock::now();
    call_(code_, variant_, step);
    double onHost = secondsSince(start);
    // Not an internal call, so that libicuda.so sees and reports a fault.
    hasFailed_ |= cudaDeviceSynchronize() != cudaSuccess;
    double wall = secondsSince(start);
    hasFailed_ |= cudaPeekAtLastError() != cudaSuccess;

    native::BusyTime busy = native::takeBusyTime();
    isExact_ &= busy.isExact;
    usesGpu_ = busy.seconds > 0;
    bool waitedForNothing = !usesGpu_ && wall - onHost < idleWaitSeconds;
    samples_.insert(samples_.end(), {busy.seconds, waitedForNothing ? onHost : wall, busy.kernels * marginPerKernel_});
    return busy;
  }

  // Takes a batch of samples. Arguments: its length in microseconds, the most bytes to allocate, --cold and --fresh.
  bool sample(const Job& job) {
    bool isCold = numberIn(job[3]), isFresh = numberIn(job[4]);
    Clock::time_point start = Clock::now();
    do {
      if (isFresh) isWhole_ &= snapshot_.restore();
      if (isCold && !conditioner_.flushCache()) return false;
      if (usesGpu_) conditioner_.primeTimer();
      time(again);
    } while (!hasFailed_ && secondsSince(start) * 1e6 < numberIn(job[1]) && samples_.size() < 3 * mostInBatch &&
             allocatedBytes() <= numberIn(job[2]));
    return true;
  }

  // Fills an output with 0xff, a NaN in every float type. Arguments: its address, pitch, row bytes and rows.
  void spoil(const Job& job) {
    native::InternalCalls internal;
    void* address = reinterpret_cast<void*>(numberIn(job[1]));
    size_t pitch = numberIn(job[2]), width = numberIn(job[3]), rows = numberIn(job[4]);
    if (pitch == width)
      cudaMemset(address, 0xff, width * rows);
    else
      cudaMemset2D(address, pitch, 0xff, width, rows);
    cudaDeviceSynchronize();
  }

  void (*call_)(void*, int, int);
  void* code_;
  int variant_;
  Snapshot snapshot_;
  Conditioner conditioner_;
  std::vector<double> samples_;
  // How much longer a kernel seems when it is timed singly.
  double marginPerKernel_ = 0;
  bool hasFailed_ = false, isWhole_ = true, isExact_ = true, usesGpu_ = false;
};

}  // namespace

void serveThrough(void (*call)(void* code, int variant, int step), void* code) {
  Job choice = native::Message(native::kind::tuningBegin).ask();
  // With nobody to ask, as when a fault is run again to find its line, the first variant runs once.
  if (choice.empty()) return takeKeptVariables(), call(code, 0, again);

  // Clear any error left by an earlier cell or variant, which would be taken for this one's.
  cudaGetLastError();
  Server server(call, code, numberIn(choice[0]));
  // The first job is no job: its answer asks for one.
  for (Job job = {""}; !job.empty();) job = server.perform(job);
  cudaGetLastError();
}

void report(double bytes, double flops) {
  native::Message(native::kind::tuningAmounts, describeHardware().add("bytes", bytes).add("flops", flops)).send();
}

}  // namespace icuda::tuning
