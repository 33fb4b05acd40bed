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

// Returns the variables that were passed to keep(), and forgets them.
std::vector<HostVariable> takeKeptVariables();

// The bytes in all allocations.
size_t allocatedBytes();

// Holds a copy of every allocation, device variable and kept host variable.
class Snapshot {
 public:
  Snapshot();
  ~Snapshot();
  Snapshot(const Snapshot&) = delete;

  // False if an allocation has been freed, which cannot be undone.
  bool restore() const;

 private:
  std::vector<HostVariable> variables_;
  std::vector<native::Region> regions_;
  char* onDevice_ = nullptr;
  std::unique_ptr<char[]> onHost_;
  char* copies_;
};

}  // namespace icuda::tuning
