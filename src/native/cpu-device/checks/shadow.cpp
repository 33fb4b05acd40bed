#include "shadow.h"

#include <algorithm>

namespace icuda::cpu {

Shadow::Shadow(u64 bytes, bool startsWritten) : bytes_(bytes), allWritten_(startsWritten) {}

bool Shadow::anyWritten(u64 offset, u64 bytes) const {
  if (allWritten_ || written_.empty()) return allWritten_;
  auto first = written_.begin() + offset;
  return std::find(first, first + bytes, true) != first + bytes;
}

void Shadow::markWritten(u64 offset, u64 bytes) {
  allWritten_ |= bytes == bytes_;
  if (allWritten_) return;
  written_.resize(bytes_);
  std::fill(written_.begin() + offset, written_.begin() + offset + bytes, true);
}

void Shadow::copyWritten(u64 offset, const Shadow& source, u64 sourceOffset, u64 bytes) {
  if (source.allWritten_) return markWritten(offset, bytes);
  if (allWritten_ || source.written_.empty()) return;
  written_.resize(bytes_);
  std::copy_n(source.written_.begin() + sourceOffset, bytes, written_.begin() + offset);
}

WordHistory& Shadow::history(u64 offset) {
  if (pages_.empty()) pages_.resize(bytes_ / kPageBytes + 1);
  std::unique_ptr<Page>& page = pages_[offset / kPageBytes];
  if (!page) page = std::make_unique<Page>();
  return page->words[offset % kPageBytes / 4];
}

void Shadow::reset() {
  allWritten_ = false;
  written_.clear();
  pages_.clear();
}

}  // namespace icuda::cpu
