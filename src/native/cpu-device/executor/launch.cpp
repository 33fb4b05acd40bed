#include "launch.h"

#include <fenv.h>
#include <sched.h>
#include <time.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "../checks/sanitizer.h"
#include "../checks/tracer.h"
#include "limits.h"
#include "options.h"
#include "pool.h"
#include "worker.h"

namespace icuda::cpu {
namespace {

// A launch that ends sooner than this is not worth waking other threads for.
constexpr double kSoloSeconds = 40e-6;
constexpr double kFirstProgressSeconds = 2, kProgressSeconds = 1;

Worker& workerNumber(int number) {
  static auto& workers = *new std::vector<std::unique_ptr<Worker>>(Pool::cores());
  if (!workers[number]) workers[number] = std::make_unique<Worker>();
  return *workers[number];
}

// Hands a grid's blocks out to workers, in order.
class GridRun {
 public:
  GridRun(const Launch& launch, Sanitizer* sanitizer, Tracer* tracer)
      : launch_(launch), sanitizer_(sanitizer), tracer_(tracer), total_(launch.blockCount()) {}

  LaunchResult run() {
    work(0);
    if (helped_) Pool::instance().finish([this] { showProgress(now()); });
    if (showedProgress_) sendProgress(now(), true);
    if (fault_) fault_->report();
    return {counts_, fault_ ? fault_->error : 0};
  }

 private:
  struct BlockRange {
    u64 next = 0, end = 0, size = 1, finished = 0;
  };

  void work(int number) {
    Worker& worker = workerNumber(number);
    worker.counts = {};
    worker.sanitizer = sanitizer_;
    if (u64 generation = memory::generation(); generation != worker.memoryGeneration) {
      worker.forgetRegions();
      worker.memoryGeneration = generation;
    }
    // The user's own rounding mode must not reach the kernel.
    int rounding = fegetround();
    if (rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
    try {
      runBlocks(worker, number == 0);
    } catch (const Finding& finding) {
      std::lock_guard lock(mutex_);
      if (!fault_ || finding.block < fault_->block) fault_ = finding;
      stopped_ = true;
    }
    if (rounding != FE_TONEAREST) fesetround(rounding);
    constexpr size_t kBlocksKept = 4;
    if (worker.blocks.size() > kBlocksKept) worker.blocks.resize(kBlocksKept);
    std::lock_guard lock(mutex_);
    counts_ += worker.counts;
  }

  // A worker normally holds one block. While all that it holds wait for others it takes on more, up to what a GPU
  // would have resident.
  void runBlocks(Worker& worker, bool isMainThread) {
    size_t mostResident =
        limits::kMultiprocessors *
        std::min<u32>(limits::kBlocksPerMultiprocessor, limits::kThreadsPerMultiprocessor / launch_.threadsPerBlock());
    auto& blocks = worker.blocks;
    size_t resident = 0, configured = 0;
    BlockRange range;
    for (int idleRounds = 0;;) {
      bool wantsMore = resident == 0 || (idleRounds >= kIdleRoundsBeforeMore && resident < mostResident);
      if (wantsMore && (range.next < range.end || claim(range, isMainThread))) {
        if (resident == blocks.size()) blocks.push_back(std::make_unique<Block>());
        if (resident == configured) blocks[configured++]->configure(launch_, worker);
        observe(worker, range.next);
        blocks[resident++]->start(range.next++);
        idleRounds = 0;
      }
      if (resident == 0) return;

      bool idle = true;
      for (size_t i = 0; i < resident;) {
        Block::Status status = runBlock(worker, *blocks[i]);
        idle &= status == Block::Status::waitingForOthers;
        if (status == Block::Status::finished) {
          std::swap(blocks[i], blocks[--resident]);
          range.finished++;
          continue;
        }
        if (stopped_) return;
        if (isMainThread) supervise();
        i++;
      }
      idleRounds = idle ? idleRounds + 1 : 0;
      // While a block waits, claim no more than one at a time, so that other workers can run the rest.
      if (idle) range.size = 1;
      if (idle && helped_) sched_yield();
    }
  }

  void observe(Worker& worker, u64 block) {
    worker.tracer = tracer_ && tracer_->observes(block) ? tracer_ : nullptr;
    worker.observed = worker.tracer || worker.sanitizer;
  }

  Block::Status runBlock(Worker& worker, Block& block) {
    observe(worker, block.number);
    if (!worker.tracer) return block.run();
    std::lock_guard lock(tracer_->mutex);
    return block.run();
  }

  // Claims the next blocks. Ranges grow, to limit contention, and shrink towards the end, to keep every core busy.
  bool claim(BlockRange& range, bool isMainThread) {
    finished_.fetch_add(std::exchange(range.finished, 0), std::memory_order_relaxed);
    u64 taken = next_.load(std::memory_order_relaxed);
    if (stopped_ || taken >= total_) return false;
    if (isMainThread && taken > 0) supervise();
    u64 size = std::clamp<u64>((total_ - taken) / (8 * Pool::cores()), 1, range.size);
    range.size = std::min<u64>(range.size * 2, kLargestRange);
    range.next = std::min(total_, next_.fetch_add(size, std::memory_order_relaxed));
    range.end = std::min(total_, range.next + size);
    return range.next < range.end;
  }

  // Run by the launching thread between its blocks: wakes the pool for a long launch, and reports progress.
  void supervise() {
    double time = now();
    if (!helped_ && time - started_ > kSoloSeconds && next_ < total_ && !sanitizer_) {
      helped_ = true;
      Pool::instance().start([this](int number) { work(number); });
    }
    showProgress(time);
  }

  void showProgress(double time) {
    if (time < nextProgress_) return;
    nextProgress_ = time + kProgressSeconds;
    showedProgress_ = true;
    sendProgress(time, false);
  }

  void sendProgress(double time, bool ended) {
    native::Record fields;
    fields.add("kernel", launch_.kernel->signature.c_str()).add("finished", finished_.load()).add("blocks", total_);
    native::Message(native::kind::cpuProgress, fields.add("seconds", time - started_).add("ended", ended)).send();
  }

  static constexpr u64 kLargestRange = 32;
  static constexpr int kIdleRoundsBeforeMore = 4;

  const Launch& launch_;
  Sanitizer* const sanitizer_;
  Tracer* const tracer_;
  const u64 total_;
  const double started_ = now();
  double nextProgress_ = started_ + kFirstProgressSeconds;
  bool showedProgress_ = false;
  std::atomic<bool> helped_{false}, stopped_{false};
  alignas(64) std::atomic<u64> next_{0};
  std::atomic<u64> finished_{0};
  std::mutex mutex_;
  std::optional<Finding> fault_;
  Counts counts_;
};

}  // namespace

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

Counts& Counts::operator+=(const Counts& other) {
  bytesRead += other.bytesRead;
  bytesWritten += other.bytesWritten;
  globalRequests += other.globalRequests;
  sectors += other.sectors;
  idealSectors += other.idealSectors;
  sharedRequests += other.sharedRequests;
  bankConflicts += other.bankConflicts;
  branches += other.branches;
  divergentBranches += other.divergentBranches;
  return *this;
}

native::Record Counts::record() const {
  native::Record fields;
  fields.add("bytesRead", bytesRead).add("bytesWritten", bytesWritten).add("globalRequests", globalRequests);
  fields.add("sectors", sectors).add("idealSectors", idealSectors);
  fields.add("sharedRequests", sharedRequests).add("bankConflicts", bankConflicts);
  return fields.add("branches", branches).add("divergentBranches", divergentBranches);
}

LaunchResult execute(const Launch& launch) {
  runSetup(*launch.kernel, &launch);
  Sanitizer* sanitizer =
      isSanitizing() && Sanitizer::instance().launchStarted(launch) ? &Sanitizer::instance() : nullptr;
  Tracer* tracer = isTracing() && Tracer::instance().launchStarted(launch) ? &Tracer::instance() : nullptr;
  LaunchResult result = GridRun(launch, sanitizer, tracer).run();
  if (sanitizer && !result.error) sanitizer->launchFinished();
  if (tracer) result.counts += tracer->launchFinished();
  memory::sweepHeap();
  return result;
}

}  // namespace icuda::cpu
