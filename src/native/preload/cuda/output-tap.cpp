#include "output-tap.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace icuda::watch {

// Never closed: another thread may still be printing through it.
struct Tap {
  FILE** stream;
  FILE *original, *replacement;
  std::atomic<bool> inUse;
  char kept[4096];
  size_t size;
};

namespace {

Tap taps[] = {{&stdout}, {&stderr}};

ssize_t writeThrough(void* cookie, const char* data, size_t size) {
  Tap& tap = *static_cast<Tap*>(cookie);
  size_t kept = std::min(size, sizeof tap.kept - tap.size);
  memcpy(tap.kept + tap.size, data, kept);
  tap.size += kept;
  size_t written = fwrite(data, 1, size, tap.original);
  fflush(tap.original);
  return written;
}

}  // namespace

OutputTap::OutputTap(FILE*& stream) : tap_(&taps[&stream == &stderr]) {
  if (tap_->inUse.exchange(true)) {
    tap_ = nullptr;
    return;
  }
  if (!tap_->replacement && (tap_->replacement = fopencookie(tap_, "w", {nullptr, writeThrough})))
    setvbuf(tap_->replacement, nullptr, _IONBF, 0);
  tap_->original = stream;
  if (!tap_->replacement) return;
  tap_->replacement->_fileno = fileno(stream);
  stream = tap_->replacement;
}

OutputTap::~OutputTap() {
  if (!tap_) return;
  if (*tap_->stream == tap_->replacement) *tap_->stream = tap_->original;
  tap_->inUse = false;
}

std::string OutputTap::take(FILE*& stream) {
  Tap& tap = taps[&stream == &stderr];
  std::string text(tap.kept, tap.size);
  tap.size = 0;
  return text;
}

}  // namespace icuda::watch
