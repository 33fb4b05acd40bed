// Support for the code that src/features/tuning/source/ generates.
#pragma once
#pragma GCC system_header

#include "traits.h"

namespace icuda::tuning {

// What one call of the timed code is for. `before` only checks, and `first` also reports and checks after the run.
enum Step { before, first, again };

// Resizes a container to this many bytes of elements, and returns their address.
using Resize = void* (*)(void* container, size_t bytes);

#pragma GCC visibility push(default)
void keepBytes(const void* bytes, size_t size, bool isNumber);
void keepElements(void* container, const void* elements, size_t size, Resize resize);
void serveThrough(void (*call)(void* code, int variant, int step), void* code);
void surveyThrough(long points, bool (*allows)(void* test, long point), void* test);
// Reports the values of --bytes and --flops. Either is negative if it was not given.
void report(double bytes, double flops);
#pragma GCC visibility pop

template <class Value>
using Resizable = std::enable_if_t<std::is_pointer_v<detail::Data<Value>> &&
                                       std::is_trivially_copyable_v<typename Value::value_type> &&
                                       std::is_default_constructible_v<typename Value::value_type>,
                                   decltype(detail::some<Value>().resize(0))>;

// Registers a variable to be restored after timing, if it is plain data or a vector of that.
template <class Value>
void keep(Value& value) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    keepBytes(detail::addressOf(value), sizeof value, std::is_arithmetic_v<Value>);
  } else if constexpr (detail::has<Resizable, Value>) {
    keepElements(&value, value.data(), value.size() * sizeof *value.data(), [](void* container, size_t bytes) -> void* {
      Value& same = *static_cast<Value*>(container);
      same.resize(bytes / sizeof *same.data());
      return same.data();
    });
  }
}

// Keeps the compiler from dropping host code whose result nothing reads.
template <class Value>
void use(const Value& value) {
  asm volatile("" : : "r"(detail::addressOf(value)) : "memory");
}

// A last expression is emitted as `(EXPRESSION), Used{}`. A void one uses the built-in comma.
struct Used {};

template <class Value>
void operator,(const Value& value, Used) {
  use(value);
}

template <class Code>
void serve(Code code) {
  serveThrough([](void* same, int variant, int step) { (*static_cast<Code*>(same))(variant, step); }, &code);
}

template <class Test>
void survey(long points, Test test) {
  surveyThrough(points, [](void* same, long point) -> bool { return (*static_cast<Test*>(same))(point); }, &test);
}

}  // namespace icuda::tuning
