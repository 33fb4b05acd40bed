// What the sanitizer knows about the bytes of one allocation or shared variable. Pages are made when first touched.
#pragma once

#include <memory>
#include <vector>

#include "../executor/instruction.h"

namespace icuda::cpu {

struct PastAccess {
  u32 time;  // 0 for none
  u32 block;
  u32 location;
  u16 thread;
  u8 bytes;  // a bit for each byte of the word
  u8 role;
};

// Two readers are enough: a later writer differs from at least one of them.
struct WordHistory {
  PastAccess write, reads[2];
};

class Shadow {
 public:
  Shadow(u64 bytes, bool startsWritten);

  bool anyWritten(u64 offset, u64 bytes) const;
  void markWritten(u64 offset, u64 bytes);
  // For a write that is not watched. Any thread may call it.
  void assumeWritten() { __atomic_store_n(&allWritten_, true, __ATOMIC_RELAXED); }
  // For a copy within the device, which passes on what was never written.
  void copyWritten(u64 offset, const Shadow& source, u64 sourceOffset, u64 bytes);

  WordHistory& history(u64 offset);
  // For shared memory, when another block takes it over.
  void reset();

 private:
  static constexpr u64 kPageBytes = 4096;
  struct Page {
    WordHistory words[kPageBytes / 4];
  };

  u64 bytes_;
  bool allWritten_;
  std::vector<bool> written_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace icuda::cpu
