// Describes a value that the host can read, member by member.
#pragma once
#pragma GCC system_header

#include "array.h"
#include "runtime.h"

namespace icuda::detail {

template <class Value>
void writeValue(Writer& out, const Value& value);

inline void writeScalar(Writer& out, const char* family, size_t bytes, const void* value) {
  out.open("scalar");
  out.scalar(family, bytes, value);
  out.close();
}

inline void writeVerbatim(Writer& out, const char* text) {
  out.open("verbatim");
  out.label("text", text);
  out.close();
}

template <auto Enumerator>
const char* spellingOf() {
  return __PRETTY_FUNCTION__;
}

// An enum without a fixed type has no constants beyond the bits that its enumerators need.
template <class Enum, int Number, class = void>
struct Enumerator {
  static const char* spelling() { return nullptr; }
};
template <class Enum, int Number>
struct Enumerator<Enum, Number, std::void_t<std::integral_constant<Enum, static_cast<Enum>(Number)>>> {
  static const char* spelling() { return spellingOf<static_cast<Enum>(Number)>(); }
};

// C++ cannot list an enum's names, so each small value is tried: __PRETTY_FUNCTION__ gives its name.
template <class Enum, int... Numbers>
void writeEnum(Writer& out, Enum value, std::integer_sequence<int, Numbers...>) {
  auto number = static_cast<std::underlying_type_t<Enum>>(value);
  const char* spellings[] = {Enumerator<Enum, Numbers>::spelling()...};
  out.open("enum", typeOf<Enum>());
  out.scalar(std::is_signed_v<decltype(number)> ? "int" : "uint", sizeof number, &number);
  if (size_t(number) < sizeof...(Numbers) && spellings[size_t(number)])
    out.label("spelling", spellings[size_t(number)]);
  out.close();
}

template <class Tuple, size_t... Indices>
void writeTuple(Writer& out, const Tuple& tuple, std::index_sequence<Indices...>) {
  using std::get;
  out.open("tuple");
  (writeValue(out, get<Indices>(tuple)), ...);
  out.close();
}

template <class Items>
void writeItems(Writer& out, const char* kind, Items& items) {
  size_t count = 0;
  out.open(kind);
  for (auto&& item : items) {
    if (!out.full())
      writeValue(out, item);
    else if constexpr (has<Size, Items>)
      break;
    ++count;
  }
  if constexpr (has<Size, Items>) count = items.size();
  out.set("count", count);
  out.close();
}

template <class Value>
void writeStreamed(Writer& out, const Value& value) {
  out.open("verbatim");
  out.streamed([](Stream& stream, const void* at) { operator<<(stream, *(const Value*)at); }, addressOf(value));
  out.close();
}

template <class Struct>
void writeMembers(Writer& out, const Struct& value) {
  out.open("record", typeOf<Struct>());
  Fields<Struct>::each(value, [&](const char* name, const auto& member) {
    out.name(name);
    writeValue(out, member);
  });
  out.close();
}

// Thrust's vectors, whose elements only cudaMemcpy may touch.
template <class Value>
constexpr bool isForeignVector() {
  if constexpr (has<Data, Value>) return has<Owner, Data<Value>>;
  return false;
}

template <class Value>
void writeObject(Writer& out, Value& value) {
  if constexpr (has<Characters, Value>) {
    out.open("text");
    out.text(value.data(), value.size());
    out.close();
  } else if constexpr (isForeignVector<Value>()) {
    writeArray(out, value.data().get(), value.size());
  } else if constexpr (has<Owner, Value>) {
    writeValue(out, value.get());
  } else if constexpr (has<BitReference, Value> && std::is_convertible_v<Value, bool>) {
    writeValue(out, bool(value));
  } else if constexpr (has<Duration, Value>) {
    out.open("duration");
    out.set("numerator", Value::period::num);
    out.set("denominator", Value::period::den);
    writeValue(out, value.count());
    out.close();
  } else if constexpr (has<Printable, Value>) {
    writeStreamed(out, value);
  } else if constexpr (has<Item, Value>) {
    writeItems(out, has<Mapped, Value> ? "map" : has<Key, Value> ? "set" : "list", value);
  } else if constexpr (has<Members, Value>) {
    writeMembers(out, value);
  } else if constexpr (has<TupleSize, Value>) {
    writeTuple(out, value, std::make_index_sequence<std::tuple_size<Value>::value>());
  } else if constexpr (lanesOf<Value>() > 0) {
    writeItems(out, "tuple", *(const LaneX<Value>(*)[lanesOf<Value>()])addressOf(value));
  } else if constexpr (has<Optional, Value>) {
    value.has_value() ? writeValue(out, *value) : writeVerbatim(out, "nullopt");
  } else if constexpr (has<Variant, Value>) {
    visit([&](const auto& held) { writeValue(out, held); }, value);
  } else if constexpr (has<Atomic, Value>) {
    writeValue(out, value.load());
  } else {
    out.open("opaque", typeOf<Value>());
    out.close();
  }
}

template <class Value>
void writeValue(Writer& out, const Value& value) {
  using Bare = Plain<Value>;
  if constexpr (isNumber<Bare>) {
    writeScalar(out, familyOf<Bare>(), sizeof(Bare), addressOf(value));
  } else if constexpr (std::is_same_v<Bare, cudaError_t>) {
    writeVerbatim(out, cudaGetErrorName(value));
  } else if constexpr (std::is_enum_v<Bare>) {
    writeEnum<Bare>(out, value, std::make_integer_sequence<int, 64>());
  } else if constexpr (std::is_same_v<Bare, const char*>) {
    writeScalar(out, "string", sizeof(Bare), addressOf(value));
  } else if constexpr (std::is_pointer_v<Bare> || std::is_null_pointer_v<Bare>) {
    const void* address = (const void*)value;
    writeScalar(out, "pointer", sizeof address, &address);
  } else if constexpr (std::is_array_v<Bare> && std::is_same_v<Plain<std::remove_extent_t<Bare>>, char>) {
    writeScalar(out, "text", std::extent_v<Bare>, addressOf(value));
  } else if constexpr (std::extent_v<Bare> > 0) {
    writeItems(out, "list", value);
  } else {
    // Not const, since a user's container may have no const begin().
    writeObject(out, *(Bare*)addressOf(value));
  }
}

}  // namespace icuda::detail
