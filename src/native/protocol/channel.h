// Sends messages to the Jupyter kernel and gets its replies. Native code only reports: TypeScript decides and explains.
// Defined in libicuda.so, which every process that runs a cell's code has loaded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace icuda::native {

// A message's kind. It is no string, so that only the names in the protocol's table can be sent.
struct Kind {
  const char* name;
};
using Arguments = std::vector<std::string>;

// Takes the arguments of a call or a reply in the order in which TypeScript wrote them.
class ArgumentReader {
 public:
  explicit ArgumentReader(Arguments arguments) : arguments_(std::move(arguments)) {}
  bool done() const { return next_ == arguments_.size(); }
  const std::string& text() { return arguments_.at(next_++); }
  size_t number() { return strtoull(text().c_str(), nullptr, 0); }
  // A double is sent as raw bytes, which no locale can misread.
  double real() { return *reinterpret_cast<const double*>(text().data()); }

 private:
  Arguments arguments_;
  size_t next_ = 0;
};

// The namespaces `kind`, `job` and `calls`, generated from src/runtime/protocol/table.ts.
#include "protocol-names.h"

// A JSON object, built field by field. Pointers become hex strings, since a double cannot hold them all.
class Record {
 public:
  Record& add(const char* key, std::string_view value);
  Record& add(const char* key, const char* value);
  Record& add(const char* key, const void* pointer);
  Record& add(const char* key, const Record& value);
  Record& add(const char* key, const std::vector<Record>& values);
  Record& add(const char* key, const std::vector<double>& values);
  // Infinities and NaN become the strings "Infinity", "-Infinity" and "NaN".
  Record& add(const char* key, double value);

  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  Record& add(const char* key, T value) {
    if constexpr (std::is_same_v<T, bool>)
      return raw(key, value ? "true" : "false");
    else
      return raw(key, std::to_string(+value));
  }

  std::string json() const { return "{" + fields_ + "}"; }

 private:
  Record& raw(const char* key, std::string_view json);
  std::string fields_;
};

// Message(kind::workerDone, Record().add("status", 0)).send(). Safe on any thread; messages arrive in order.
class Message {
 public:
  explicit Message(Kind kind, Record fields = {});

  // The bytes must live until send() or ask() returns.
  Message& payload(const void* data, size_t size);
  // Adds the calling thread's stack, from which the kernel finds the user's line.
  Message& withStack();
  // Adds the table of allocations and the latest launches with their arguments.
  Message& withDeviceState();

  void send();
  // Waits for the handler's reply. What the cell has printed so far is shown before the handler runs.
  std::vector<std::string> ask();

 private:
  Kind kind_;
  Record fields_;
  std::string_view payload_;
};

// While one lives, this thread's CUDA calls are icuda's own: not timed, tracked or reported as the user's errors.
// The runtime's last error is put back when it ends.
class InternalCalls {
 public:
  InternalCalls();
  ~InternalCalls();
  InternalCalls(const InternalCalls&) = delete;
  static bool active();
};

enum class MemoryKind { device, managed, pinned, symbol };

struct Region {
  char* base;
  size_t bytes;
  MemoryKind kind;
  size_t pitch;     // 0 unless from cudaMallocPitch or cudaMalloc3D
  size_t rowBytes;  // the width that was asked for, when pitched
};

// Finds the live CUDA allocation, to the byte that the user asked for, that holds this address.
bool findRegion(const void* address, Region* region);
// All of them, without the device variables.
std::vector<Region> allocations();
// The home of each of the notebook's device variables, statics included.
std::vector<Region> deviceVariables();

struct BusyTime {
  double seconds;
  // False if it is from events, for lack of CUPTI.
  bool isExact;
  // Whether all of it was on one stream, one piece after another.
  bool isSerial;
  size_t kernels = 0;
  // Of icuda's own kernels, which the rest leaves out.
  double ownSeconds = 0;
};

// How long the GPU had work since the cell last asked. The device must be idle.
BusyTime takeBusyTime();
// For the rest of the cell, kernels cannot overlap, and each is timed from outside.
void timeKernelsSingly();

}  // namespace icuda::native
#pragma GCC visibility pop
