// Describes the arguments of a call. Unlike the values inside them, they may be anywhere, the device included.
#pragma once
#pragma GCC system_header

#include "value.h"

namespace icuda::detail {

struct Flag {
  const char* name;
};

template <class... Values>
struct Option;

template <class First>
struct Option<First> {
  const char* name;
  const First& first;
};

template <class First, class Second>
struct Option<First, Second> : Option<First> {
  const Second& second;
};

template <class Value>
constexpr bool isOption = std::is_same_v<Value, Flag>;
template <class... Values>
constexpr bool isOption<Option<Values...>> = true;

template <class Value>
using Complete = std::enable_if_t<std::is_object_v<Value>, decltype(sizeof(Value))>;
template <class Value>
using FirstValue = decltype(some<Value>().first);
template <class Value>
using SecondValue = decltype(some<Value>().second);

template <class Value>
void writeOption(Writer& out, const Value& option) {
  out.open("option");
  out.label("option", option.name);
  if constexpr (has<FirstValue, Value>) writeValue(out, option.first);
  if constexpr (has<SecondValue, Value>) writeValue(out, option.second);
  out.close();
}

template <class Target>
void writePointer(Writer& out, Target* pointer) {
  if constexpr (has<Complete, Target>) {
    writeArray(out, pointer, unknownCount);
  } else {
    out.open("handle", typeOf<Target*>());
    out.memory((const void*)pointer);
    out.close();
  }
}

// Elements that show better one by one, such as strings and enums, stay out of arrays.
template <class Value>
constexpr bool isContiguous() {
  if constexpr (has<Data, Value> && nestingOf<Value>() == 1) return std::is_pointer_v<Data<Value>>;
  return false;
}

template <class Value>
void writeOnHost(Writer& out, Value& value) {
  if constexpr (std::is_pointer_v<Value>) {
    writePointer(out, value);
  } else if constexpr (has<Owner, Value>) {
    writePointer(out, value.get());
  } else if constexpr (isContiguous<Value>()) {
    writeArray(out, value.data(), value.size());
  } else if constexpr (nestingOf<Value>() > 0 && !isForeignVector<Value>()) {
    if (!writeGathered(out, value)) writeValue(out, value);
  } else {
    writeValue(out, value);
  }
}

template <class Value>
void writeArgument(Writer& out, const void* address) {
  if constexpr (isOption<Value>) {
    writeOption(out, *(const Value*)address);
  } else if constexpr (!has<Complete, Value>) {
    out.open("opaque", typeOf<Value>());
    out.close();
  } else if constexpr (std::is_array_v<Value> && hasLayout<Value>() && !std::is_enum_v<std::remove_extent_t<Value>>) {
    writeArray(out, &(*(const Value*)address)[0], std::extent_v<Value>);
  } else if constexpr (has<Proxy, Value>) {
    auto* element = (&*(Value*)address).get();
    writeArgument<Plain<decltype(*element)>>(out, element);
  } else if (const void* readable = out.onHost(address, sizeof(Value))) {
    // `d[3]` and a __device__ variable arrive as references, not yet dereferenced, that may point to the device.
    writeOnHost(out, *(Value*)readable);
  } else {
    out.open("unreadable", typeOf<Value>());
    out.memory(address);
    out.close();
  }
}

// A lone number, such as a reduction's result, becomes an array of one.
template <class Value>
const auto& asArray(const Value& value) {
  if constexpr (isNumber<Plain<Value>>)
    return *(const Plain<Value>(*)[1])addressOf(value);
  else
    return value;
}

template <class... Values>
void describe(const char* function, const Values&... values) {
  const Argument arguments[] = {{writeArgument<Plain<Values>>, addressOf(values)}..., {}};
  call(function, arguments);
}

}  // namespace icuda::detail
