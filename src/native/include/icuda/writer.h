// The interface between icuda.h's templates and the worker, which implements it.
#pragma once
#pragma GCC system_header

#include <stddef.h>

// Enough to find a user's operator<< without the cost of <iosfwd>.
namespace std {
template <class>
struct char_traits;
template <class, class>
class basic_ostream;
}  // namespace std

namespace icuda::detail {

using Stream = std::basic_ostream<char, std::char_traits<char>>;

// Builds the tree of values that src/features/show/ displays. Calls apply to the node that was opened last.
class Writer {
 public:
  virtual void open(const char* kind, const char* type = nullptr) = 0;
  virtual void close() = 0;
  // Names the next node to be opened.
  virtual void name(const char* member) = 0;
  virtual void set(const char* key, size_t value) = 0;
  virtual void label(const char* key, const char* value) = 0;
  // True once the open node should take no more items.
  virtual bool full() = 0;

  // These give the node its text. Only `scalar` and `text` trust their address.
  virtual void scalar(const char* family, size_t bytes, const void* value) = 0;
  virtual void text(const char* characters, size_t count) = 0;
  virtual void terminatedText(const char* characters, size_t limit) = 0;
  virtual void streamed(void (*print)(Stream&, const void*), const void* value) = 0;

  // Records what kind of memory the address lies in, and how much of it follows.
  virtual void memory(const void* address) = 0;
  // Copies an element of a container that is not contiguous. The copies become the node's memory.
  virtual void gather(const void* element, size_t bytes) = 0;
  // The value where the host can read it: in place, or a copy if it is on the device. Null if it is nowhere.
  virtual const void* onHost(const void* value, size_t bytes) = 0;

 protected:
  ~Writer() = default;
};

struct Argument {
  void (*write)(Writer&, const void*);
  const void* value;
};

// Performs one call, such as "show". `arguments` ends with an empty one.
__attribute__((visibility("default"))) void call(const char* function, const Argument* arguments);

}  // namespace icuda::detail
