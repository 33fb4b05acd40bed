// Which allocations the notebook's variables still lead to. Any word that looks like a pointer counts as one, so a
// lost allocation may be missed.
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "allocations.h"
#include "properties.h"

namespace icuda::watch::inventory {
namespace {

constexpr size_t kMostHostBytes = 16 << 20, kMostDeviceBytes = 1 << 20, kMostHolders = 4;

using Words = std::vector<Word>;

// As much as can be read, since the pointer may be anything.
Words readHost(Word address, size_t bytes) {
  Words words(std::min(bytes, kMostHostBytes) / sizeof(Word));
  iovec into{words.data(), words.size() * sizeof(Word)}, from{reinterpret_cast<void*>(address), into.iov_len};
  words.resize(std::max<ssize_t>(0, process_vm_readv(getpid(), &into, 1, &from, 1, 0)) / sizeof(Word));
  return words;
}

// Empty unless a live block of malloc's starts here. The word before it holds its size and flags, and the next block's
// says whether it is in use.
Words readBlock(Word address) {
  constexpr Word kPreviousInUse = 1, kMapped = 2;
  auto headerOf = [](Word block) {
    Words header = readHost(block - sizeof(Word), sizeof(Word));
    return header.empty() ? 0 : header[0];
  };
  Word header = headerOf(address), bytes = header & ~Word{7};
  if (bytes < 32 || bytes % 16 || bytes >> 40) return {};
  Word next = header & kMapped ? 0 : headerOf(address + bytes);
  bool isLive = header & kMapped ? address % 4096 == 16 : next & kPreviousInUse && next >= 32 && !(next >> 40);
  return isLive ? readHost(address, bytes - sizeof(Word)) : Words();
}

Words readDevice(const native::Region& region) {
  Words words(std::min(region.bytes, kMostDeviceBytes) / sizeof(Word));
  if (cudaMemcpy(words.data(), region.base, words.size() * sizeof(Word), cudaMemcpyDefault)) words.clear();
  return words;
}

class Search {
 public:
  void from(const std::string& name, const Words& words) {
    scan(name, words);
    while (!blocks_.empty() || !devices_.empty()) {
      Words next = blocks_.empty() ? readDevice(devices_.back()) : readBlock(blocks_.back());
      blocks_.empty() ? devices_.pop_back() : blocks_.pop_back();
      scan(name, next);
    }
    seen_.clear();
  }

  std::map<const char*, std::set<std::string>> holders;

 private:
  void scan(const std::string& name, const Words& words) {
    for (Word word : words) {
      auto allocation = allocations::holding(reinterpret_cast<void*>(word));
      if (!allocation) {
        // new[] may put a count before the first element.
        Word block = word & ~Word{15};
        if (mayBeOnHeap(word) && seen_.insert(block).second) blocks_.push_back(block);
        continue;
      }
      bool isNew = !holders.count(allocation->region.base);
      auto& names = holders[allocation->region.base];
      if (names.size() < kMostHolders) names.insert(name);
      if (isNew) devices_.push_back(allocation->region);
    }
  }

  // The heap lies in the upper part of the address space. Code and the libraries' own tables would lead everywhere.
  static bool mayBeOnHeap(Word address) {
    Word offset;
    return address >> 44 >= 5 && address >> 48 == 0 && address % sizeof(Word) == 0 && !fileOf(address, &offset);
  }

  std::set<Word> seen_;
  Words blocks_;
  std::vector<native::Region> devices_;
};

}  // namespace
}  // namespace icuda::watch::inventory

// The arguments are addresses in decimal.
void icuda::native::calls::freeAllocations(const Arguments& addresses) {
  using namespace watch;
  InternalCalls internal;
  for (const std::string& text : addresses) {
    auto allocation = allocations::holding(reinterpret_cast<void*>(std::stoull(text)));
    if (!allocation) continue;
    char* base = allocation->region.base;
    if (!strcmp(allocation->origin, "cudaHostRegister"))
      cudaHostUnregister(base);
    else if (allocation->region.kind == native::MemoryKind::pinned)
      cudaFreeHost(base);
    else
      cudaFree(base);
  }
}

void icuda::native::sendInventory(const std::vector<Root>& roots) {
  using namespace watch;
  InternalCalls internal;
  inventory::Search search;
  for (const Root& root : roots)
    if (root.isLive) search.from(root.name, inventory::readHost(Word(root.address), root.bytes));

  std::vector<Allocation> all = allocations::live();
  for (const Allocation& allocation : all) {
    auto slot = static_cast<const char*>(allocation.slot);
    auto holdsSlot = [&](const Root& root) {
      return size_t(slot - static_cast<const char*>(root.address)) < root.bytes;
    };
    Word offset;
    // A function's static variable is no variable of the notebook's, but it lives on.
    if (fileOf(Word(slot), &offset) && std::none_of(roots.begin(), roots.end(), holdsSlot))
      search.from("(static)", inventory::readHost(Word(slot), sizeof(Word)));
    if (allocation.region.kind == MemoryKind::symbol)
      search.from(allocation.origin, inventory::readDevice(allocation.region));
  }

  std::vector<Record> records;
  for (const Allocation& allocation : all) {
    if (allocation.region.kind == MemoryKind::symbol) continue;
    auto found = search.holders.find(allocation.region.base);
    std::string names;
    if (found != search.holders.end())
      for (const std::string& name : found->second) names += name + " ";
    records.push_back(allocation.describe().add("reached", found != search.holders.end()).add("holders", names));
  }
  Record fields;
  describeMemory(fields);
  describeLimits(fields);
  Message(kind::cudaInventory, fields.add("allocations", records)).ask();
}
