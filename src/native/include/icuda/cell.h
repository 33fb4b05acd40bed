// Support for the code that src/language/emit/ generates: lets variables outlive the library that declared them.
#pragma once
#pragma GCC system_header

#include <cstdlib>
#include <type_traits>
#include <typeinfo>

namespace icuda::cell {

struct Variable {
  const char* name;
  // The mangled name of Type<…>, a wrapper that keeps the `const` that typeid would drop.
  const char* mangledType;
  void* address;
  unsigned long size;
  // A reference owns nothing, and may point anywhere.
  bool isBorrowed;
  void (*destroy)(void*);
  bool isPlainData;
  bool isConstantInteger;
  unsigned long long bits;
};

#pragma GCC visibility push(default)
void add(const Variable& variable);
void retire(const char* name);
void* find(const char* name);
void* find(long serial);
void carryBytes(const char* name, const char* layout, const void* symbol, unsigned long size, bool isFresh);
void addKernel(const char* fingerprint, void* stub);
void* findKernel(const char* fingerprint);
#pragma GCC visibility pop

template <class Value>
using Referent = typename std::remove_reference<Value>::type;

template <class Value>
struct Type {
  using type = Value;
};

// Wraps a value in a struct, so that an array too has a destructor to call.
template <class Value>
struct Box {
  Value value;
  static void destroy(void* box) { static_cast<Box*>(box)->~Box(); }
};

template <class Declared>
void keep(const char* name, Referent<Declared>& value) {
  using Value = Referent<Declared>;
  Variable variable{};
  variable.name = name;
  variable.mangledType = typeid(Type<Value>).name();
  variable.address = (void*)__builtin_addressof(value);
  variable.isBorrowed = std::is_reference<Declared>::value;
  if constexpr (!std::is_function<Value>::value) {
    variable.size = sizeof(Value);
    variable.isPlainData = __is_trivially_copyable(Value);
  }
  if constexpr (!std::is_reference<Declared>::value) {
    if constexpr (!__has_trivial_destructor(Value)) variable.destroy = Box<Value>::destroy;
    if constexpr (std::is_integral<Value>::value && std::is_const<Value>::value && !std::is_volatile<Value>::value) {
      variable.isConstantInteger = sizeof(Value) <= sizeof variable.bits;
      variable.bits = value;
    }
  }
  add(variable);
}

template <class Value, class Handle>
Value& at(Handle handle) {
  return *reinterpret_cast<Value*>(find(handle));
}

// A lambda's type has no name outside the function that made it. Publish gives it one, by way of a friend.
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#endif
template <class Tag>
struct Key {
  friend auto publishedAs(Key);
};

template <class Tag, class Value>
struct Publish {
  friend auto publishedAs(Key<Tag>) { return Type<Referent<Value>>{}; }
};
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif

template <class Tag, class Handle>
auto& fetch(Handle handle) {
  return at<typename decltype(publishedAs(Key<Tag>{}))::type>(handle);
}

// Not constexpr, so that a reference bound through it is a local that a lambda has to capture.
template <class Value>
Value& same(Value& value) {
  return value;
}

// What `return` expands to outside any function: it exits with the value.
struct Leave {
  [[noreturn]] void operator=(int status) const { exit(status); }
};

template <class Value>
void carry(const char* name, const char* layout, Value& symbol, bool isFresh) {
  carryBytes(name, layout, (const void*)__builtin_addressof(symbol), sizeof(Value), isFresh);
}

template <class Function>
void keepKernel(const char* fingerprint, Function* stub) {
  addKernel(fingerprint, reinterpret_cast<void*>(stub));
}

template <class Function>
Function* kernel(const char* fingerprint) {
  return reinterpret_cast<Function*>(findKernel(fingerprint));
}

}  // namespace icuda::cell
