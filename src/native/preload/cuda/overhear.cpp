#include "overhear.h"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace icuda::watch {

// Never closed: another thread may still be printing through it.
struct Tap {
  FILE** stream;
  FILE *original, *stand;
  std::atomic<bool> inUse;
  char kept[4096];
  size_t size;
};

namespace {

Tap taps[] = {{&stdout}, {&stderr}};

ssize_t passOn(void* cookie, const char* data, size_t size) {
  Tap& tap = *static_cast<Tap*>(cookie);
  size_t kept = std::min(size, sizeof tap.kept - tap.size);
  memcpy(tap.kept + tap.size, data, kept);
  tap.size += kept;
  size_t written = fwrite(data, 1, size, tap.original);
  fflush(tap.original);
  return written;
}

}  // namespace

Overhear::Overhear(FILE*& stream) : tap_(&taps[&stream == &stderr]) {
  if (tap_->inUse.exchange(true)) {
    tap_ = nullptr;
    return;
  }
  if (!tap_->stand && (tap_->stand = fopencookie(tap_, "w", {nullptr, passOn})))
    setvbuf(tap_->stand, nullptr, _IONBF, 0);
  tap_->original = stream;
  if (!tap_->stand) return;
  tap_->stand->_fileno = fileno(stream);
  stream = tap_->stand;
}

Overhear::~Overhear() {
  if (!tap_) return;
  if (*tap_->stream == tap_->stand) *tap_->stream = tap_->original;
  tap_->inUse = false;
}

std::string Overhear::take(FILE*& stream) {
  Tap& tap = taps[&stream == &stderr];
  std::string text(tap.kept, tap.size);
  tap.size = 0;
  return text;
}

}  // namespace icuda::watch
