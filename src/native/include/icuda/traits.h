// Type traits that detect types by their members, so that none of their headers is needed.
#pragma once
#pragma GCC system_header

// cuda_runtime.h has included both already.
#include <type_traits>
#include <utility>

#include "writer.h"

struct __half;
struct __nv_bfloat16;

namespace icuda {

// Specialised for the notebook's structs, with `each(value, visit)` calling `visit("name", value.name)`.
template <class Struct>
struct Fields;

namespace detail {

template <template <class> class Probe, class Value, class = void>
struct Passes : std::false_type {};
template <template <class> class Probe, class Value>
struct Passes<Probe, Value, std::void_t<Probe<Value>>> : std::true_type {};
template <template <class> class Probe, class Value>
constexpr bool has = Passes<Probe, Value>::value;

template <class Value>
Value& some();
template <class Value>
using Plain = std::remove_cv_t<std::remove_reference_t<Value>>;

// clang-format off
template <class Value> using Members = decltype(sizeof(Fields<Value>));
template <class Value> using Item = Plain<decltype(*some<Value>().begin())>;
template <class Value> using Size = decltype(size_t(some<Value>().size()));
template <class Value> using Data = std::enable_if_t<has<Size, Value>, decltype(some<Value>().data())>;
template <class Value> using Key = typename Value::key_type;
template <class Value> using Mapped = typename Value::mapped_type;
template <class Value> using Characters =
    std::enable_if_t<std::is_same_v<typename Value::traits_type::char_type, char>, Data<Value>>;
template <class Value> using TupleSize = decltype(std::tuple_size<Value>::value);
template <class Value> using Optional = decltype(some<Value>().has_value(), *some<Value>());
template <class Value> using Variant = decltype(some<Value>().valueless_by_exception());
template <class Value> using Complex = std::enable_if_t<sizeof(Value) == 2 * sizeof(some<Value>().imag())>;
template <class Value> using Duration = decltype(Value::period::den + some<Value>().count());
template <class Value> using Atomic = decltype(some<Value>().is_lock_free(), some<Value>().load());
template <class Value> using BitReference = std::enable_if_t<std::is_void_v<decltype(some<Value>().flip())>>;
template <class Value> using StreamState = decltype(some<Value>().rdstate());
template <class Value> using Printable = decltype(operator<<(some<Stream>(), some<const Value>()));
// Smart pointers, and Thrust's pointers and references.
template <class Value> using Owner =
    std::enable_if_t<std::is_pointer_v<decltype(some<Value>().get())> && !has<Members, Value>>;
template <class Value> using Proxy = Owner<decltype(some<Value>().operator&())>;
template <class Value> using LaneX = decltype(Value::x);
template <class Value> using LaneY = decltype(Value::y);
template <class Value> using LaneZ = decltype(Value::z);
template <class Value> using LaneW = decltype(Value::w);
// clang-format on

// A number's family, or null. With the size, it names one of the scalars in src/features/show/native/scalar.cpp.
template <class Value>
constexpr const char* familyOf() {
  if constexpr (std::is_same_v<Value, bool>)
    return "bool";
  else if constexpr (std::is_same_v<Value, char>)
    return "char";
  else if constexpr (std::is_same_v<Value, __nv_bfloat16>)
    return "bfloat";
  else if constexpr (std::is_same_v<Value, __half> || std::is_floating_point_v<Value>)
    return "float";
  else if constexpr (std::is_same_v<Value, __int128>)
    return "int";
  else if constexpr (std::is_same_v<Value, unsigned __int128>)
    return "uint";
  else if constexpr (std::is_integral_v<Value>)
    return std::is_signed_v<Value> ? "int" : "uint";
  else
    return nullptr;
}

template <class Value>
constexpr bool isNumber = familyOf<Value>() != nullptr;

// How many of x, y, z and w make up the whole of a type such as float4, half2 or dim3.
template <class Value>
constexpr int lanesOf() {
  if constexpr (has<LaneX, Value> && !has<Members, Value>) {
    if constexpr (isNumber<LaneX<Value>>) {
      int lanes = 1 + has<LaneY, Value> + has<LaneZ, Value> + has<LaneW, Value>;
      return lanes * sizeof(LaneX<Value>) == sizeof(Value) ? lanes : 0;
    }
  }
  return 0;
}

// This function's signature, from which src/render/type-name.ts extracts the name of the type.
template <class Value>
const char* typeOf() {
  return __PRETTY_FUNCTION__;
}

template <class Value>
const void* addressOf(const Value& value) {
  return (const void*)__builtin_addressof(value);
}

}  // namespace detail
}  // namespace icuda
