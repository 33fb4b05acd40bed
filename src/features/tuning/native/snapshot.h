// A copy of the notebook's memory, from which it is put back.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "icuda/tuning.h"

namespace icuda::tuning {

// A host variable that the timed code names.
struct Kept {
  void* object;
  std::string bytes;
  bool isNumber;
  // Null unless `bytes` are a container's elements.
  Resize resize;
};

// What keep() and keepSymbol() have been given since this was last called.
struct Named {
  std::vector<Kept> variables;
  std::vector<native::Region> symbols;
  static Named take();
};

// The bytes in all allocations.
size_t allocatedBytes();

// Holds every allocation, and what was named.
class Snapshot {
 public:
  Snapshot();
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;

  // False if an allocation has been freed, which cannot be undone.
  bool restore() const;

 private:
  Named named_;
  std::vector<native::Region> regions_;
  char* onDevice_ = nullptr;
  std::unique_ptr<char[]> onHost_;
  char* copies_;
};

}  // namespace icuda::tuning
