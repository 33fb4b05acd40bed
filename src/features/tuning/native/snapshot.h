// A snapshot of the notebook's memory, restored between timed runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "icuda/tuning.h"
#include "protocol/channel.h"

namespace icuda::tuning {

// A host variable that the timed code names.
struct HostVariable {
  void* object;
  std::string bytes;
  bool isNumber;
  // Null unless `bytes` are a container's elements.
  Resize resize;
};

// The variables passed to keep() and keepSymbol(). take() returns and clears them.
struct TrackedVariables {
  std::vector<HostVariable> variables;
  std::vector<native::Region> symbols;
  static TrackedVariables take();
};

// The bytes in all allocations.
size_t allocatedBytes();

// Holds a copy of every allocation and every tracked variable.
class Snapshot {
 public:
  Snapshot();
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;

  // False if an allocation has been freed, which cannot be undone.
  bool restore() const;

 private:
  TrackedVariables tracked_;
  std::vector<native::Region> regions_;
  char* onDevice_ = nullptr;
  std::unique_ptr<char[]> onHost_;
  char* copies_;
};

}  // namespace icuda::tuning
