#include "state.h"

#include <cuda_runtime_api.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "icuda/cell.h"
#include "preload/hooks.h"

namespace icuda::cell {
namespace {

using native::Record;

struct StoredVariable : Variable {
  long serial;
  std::string type;
};

struct Symbol {
  std::string layout;
  const void* address;
};

struct Names {
  std::map<std::string, StoredVariable> variables;
  std::map<std::string, Symbol> symbols;
};

Names& names = *new Names;
// The notebook's names, saved during a run whose declarations will not be kept.
std::optional<Names>& savedNames = *new std::optional<Names>;
std::map<long, void*> addresses;
std::map<std::string, void*> kernels;
std::vector<native::Root> redeclared;

long nextSerial;
std::vector<StoredVariable> made;
std::set<std::string> touched;

std::string demangledType(const char* mangled) {
  char* text = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  std::string type = text ? text : "";
  free(text);
  size_t open = type.find('<'), close = type.find_last_not_of(' ', type.size() - 2);
  return open == std::string::npos ? "{unnamed}" : type.substr(open + 1, close - open);
}

bool isSaved(const StoredVariable& variable) {
  if (!savedNames) return false;
  auto found = savedNames->variables.find(variable.name);
  return found != savedNames->variables.end() && found->second.address == variable.address;
}

// The bytes that make up its value, where they can be had without running any code of the user's.
std::string_view contents(const StoredVariable& variable) {
  auto is = [&](const char* start) { return variable.type.rfind(start, 0) == 0; };
  if (variable.isPlainData) return {static_cast<const char*>(variable.address), variable.size};
  if (is("std::__cxx11::basic_string<char,") && variable.size == sizeof(std::string)) {
    return *static_cast<const std::string*>(variable.address);
  }
  for (std::string element : {"float", "double", "int", "unsigned int", "long", "unsigned long", "unsigned char"}) {
    if (variable.type != "std::vector<" + element + ", std::allocator<" + element + "> >") continue;
    auto& bytes = *static_cast<const std::vector<char>*>(variable.address);
    return {bytes.data(), bytes.size()};
  }
  return {};
}

// Hashes a value. Words that look like addresses are left out, since those differ from one process to the next.
std::string digestOf(std::string_view bytes) {
  constexpr size_t limit = 1 << 16;
  uint64_t digest = bytes.size();
  size_t step = 8 * std::max<size_t>(1, bytes.size() / limit);
  for (size_t at = 0; at < bytes.size(); at += step) {
    uint64_t word = 0;
    memcpy(&word, bytes.data() + at, std::min<size_t>(8, bytes.size() - at));
    uint64_t high = word >> 32;
    bool isAddress = (high >= 0x5500 && high <= 0xffff);
    digest = (digest ^ (isAddress ? 0 : word)) * 0x100000001b3 + (digest >> 29);
  }
  return std::to_string(digest);
}

const StoredVariable& named(const char* name) {
  auto found = names.variables.find(name);
  if (found == names.variables.end()) throw std::logic_error(std::string("icuda has lost the variable ") + name);
  return found->second;
}

void* onDevice(const void* symbol) {
  void* address;
  // cudaGetSymbolAddress may fail for a managed variable, whose own address then serves.
  return cudaGetSymbolAddress(&address, symbol) == cudaSuccess ? address : const_cast<void*>(symbol);
}

}  // namespace

void beginRun(long firstSerial, bool isKept) {
  if (savedNames) {
    for (auto variable = made.rbegin(); variable != made.rend(); ++variable) retire(variable->name);
    names = std::move(*savedNames);
  }
  savedNames = isKept ? std::nullopt : std::optional(names);
  nextSerial = firstSerial;
  made.clear();
  touched.clear();
}

Record describeRun() {
  std::vector<Record> variables;
  for (const StoredVariable& variable : made) {
    Record record = Record().add("name", variable.name).add("type", variable.type).add("serial", variable.serial);
    if (variable.isConstantInteger) record.add("constant", std::to_string(variable.bits));
    variables.push_back(record);
  }
  Record digests;
  for (const std::string& name : touched) {
    auto found = names.variables.find(name);
    if (found == names.variables.end() || found->second.type.find('*') != std::string::npos) continue;
    if (!found->second.isBorrowed) digests.add(name.c_str(), digestOf(contents(found->second)));
  }
  return Record().add("made", variables).add("digests", digests);
}

void add(const Variable& variable) {
  made.push_back({variable, nextSerial++, demangledType(variable.mangledType)});
  names.variables.insert_or_assign(variable.name, made.back());
  addresses[made.back().serial] = variable.address;
  touched.insert(variable.name);
}

void retire(const char* name) {
  auto old = names.variables.extract(name);
  if (old) redeclared.push_back({name, old.mapped().address, old.mapped().size, false});
  if (old && old.mapped().destroy && !isSaved(old.mapped())) old.mapped().destroy(old.mapped().address);
}

void* find(const char* name) {
  touched.insert(name);
  return named(name).address;
}

void* find(long serial) { return addresses.at(serial); }

void carryBytes(const char* name, const char* layout, const void* symbol, unsigned long size, bool isFresh) {
  Symbol& last = names.symbols[name];
  if (!isFresh && last.layout == layout) {
    native::InternalCalls internal;
    cudaMemcpy(onDevice(symbol), onDevice(last.address), size, cudaMemcpyDefault);
    // The host may read a managed one next.
    cudaDeviceSynchronize();
  }
  last = {layout, symbol};
}

void addKernel(const char* fingerprint, void* stub) { kernels[fingerprint] = stub; }
void* findKernel(const char* fingerprint) { return kernels.at(fingerprint); }

}  // namespace icuda::cell

// Sends each variable's first bytes: those named, or all.
void icuda::native::calls::listVariables(const Arguments& wanted) {
  using namespace icuda::cell;
  constexpr size_t limit = 1 << 16;
  for (const auto& [name, variable] : (savedNames ? *savedNames : names).variables) {
    if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), name) == wanted.end()) continue;
    std::string_view bytes = variable.isBorrowed ? std::string_view() : contents(variable);
    Record fields = Record().add("name", name).add("type", variable.type).add("size", bytes.size());
    icuda::native::Message(native::kind::cellVariable, fields)
        .payload(bytes.data(), std::min(bytes.size(), limit))
        .send();
  }
}

void icuda::native::calls::listAllocations(const Arguments&) {
  using namespace icuda::cell;
  auto roots = redeclared;
  for (const auto& [name, variable] : (savedNames ? *savedNames : names).variables) {
    // A stream, an event or a library's handle leads to the driver's own list of every allocation.
    bool isHandle =
        variable.type.find("_st*") != std::string::npos || variable.type.find("Context*") != std::string::npos;
    roots.push_back({name, variable.address, variable.size, !isHandle});
  }
  icuda::native::sendInventory(roots);
}
