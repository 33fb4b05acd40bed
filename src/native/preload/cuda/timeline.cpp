#include "timeline.h"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <utility>

#include "timing.h"

namespace icuda::watch::timeline {
namespace {

constexpr size_t kMostSpans = 50'000;

struct Span {
  const char* kind;
  std::string name;
  uint64_t lane, start;
  double seconds;
};

struct Spans {
  std::vector<Span> kept;
  uint64_t omitted = 0;
  double omittedSeconds = 0;
  bool hasGraph = false;
};

// CUPTI adds spans from a thread of its own.
struct State {
  std::mutex mutex;
  Spans spans;
};

std::atomic<bool> isWanted{false}, isMeasured{false};
uint64_t began;

bool isOnDevice(const char* kind) { return strcmp(kind, "range") != 0; }

Spans take() {
  std::lock_guard lock(neverDestroyed<State>().mutex);
  return std::exchange(neverDestroyed<State>().spans, {});
}

}  // namespace

uint64_t now() {
  InternalCalls internal;
  if (uint64_t time = timing::cupti::now()) return time;
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000ull + time.tv_nsec;
}

bool isKept() { return isWanted || isMeasured; }

void add(const char* kind, std::string_view name, uint64_t lane, uint64_t start, double seconds) {
  if (!isKept()) return;
  std::lock_guard lock(neverDestroyed<State>().mutex);
  Spans& spans = neverDestroyed<State>().spans;
  if (spans.kept.size() < kMostSpans) return spans.kept.push_back({kind, std::string(name), lane, start, seconds});
  spans.omitted++;
  if (isOnDevice(kind)) spans.omittedSeconds += seconds;
}

void sawGraph() {
  std::lock_guard lock(neverDestroyed<State>().mutex);
  neverDestroyed<State>().spans.hasGraph = true;
}

void beginCell() {
  isWanted = settingIs("ICUDA_TIMELINE", "on");
  isMeasured = false;
  take();
  if (isWanted) began = now();
}

void endCell() {
  timing::cupti::serialize(false);
  isMeasured = false;
  if (!isWanted.exchange(false)) return;
  Spans spans = take();
  std::vector<Record> records;
  for (const auto& [kind, name, lane, start, seconds] : spans.kept) {
    bool isMangled = isOnDevice(kind) && name.rfind("_Z", 0) == 0;
    // A template's name can run to kilobytes.
    std::string shown = (isMangled ? demangle(name.c_str()) : name).substr(0, 300);
    Record& record = records.emplace_back();
    record.add("kind", kind).add("name", shown).add("lane", lane).add("seconds", seconds);
    if (start) record.add("start", int64_t(start - began) / 1e9);
  }
  Record fields;
  fields.add("spans", records).add("omitted", spans.omitted).add("omittedSeconds", spans.omittedSeconds);
  Message(kind::cudaTimeline, fields).send();
}

}  // namespace icuda::watch::timeline

icuda::native::BusyTime icuda::native::takeBusyTime() {
  using namespace watch::timeline;
  isMeasured = true;
  watch::timing::collect();
  Spans spans = take();
  std::sort(spans.kept.begin(), spans.kept.end(), [](const Span& a, const Span& b) { return a.start < b.start; });
  BusyTime busy{spans.omittedSeconds, true, !spans.hasGraph};
  uint64_t reached = 0, lane = 0;
  for (const Span& span : spans.kept) {
    bool isOwn = span.name.rfind("icuda_", 0) == 0;
    if (isOwn) busy.ownSeconds += span.seconds;
    if (isOwn || !isOnDevice(span.kind)) continue;
    busy.kernels += strcmp(span.kind, "kernel") == 0;
    busy.isExact &= span.start != 0;
    double overlap = span.start && reached > span.start ? (reached - span.start) / 1e9 : 0;
    busy.isSerial &= !reached || (span.lane == lane && overlap == 0);
    lane = span.lane;
    busy.seconds += std::max(0.0, span.seconds - overlap);
    reached = std::max(reached, span.start + uint64_t(span.seconds * 1e9));
  }
  return busy;
}

void icuda::native::timeKernelsSingly() { watch::timing::cupti::serialize(true); }
