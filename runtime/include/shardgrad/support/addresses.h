// Whether the bytes of a value include an address, which means nothing to another rank.
#pragma once

#include <shardgrad/support/collections.h>

namespace shardgrad::detail {

template <std::size_t size> struct ZeroBytes {
  unsigned char bytes[size];
};

/// A constant expression may not make a pointer, a reference or a union from bytes, even as a private member.
template <class T>
inline constexpr bool is_provably_address_free = requires {
  requires std::is_trivially_copyable_v<T>;
  typename std::bool_constant<(static_cast<void>(__builtin_bit_cast(T, ZeroBytes<sizeof(T)>{})), true)>;
};

/// Whether that test can succeed at all for a class of numbers. The tool leaves the verdict to the compiler.
template <class T> constexpr bool can_be_proved() {
#if defined(SHARDGRAD_TOOL)
  return false;
#elif defined(__clang__)
  return true;
#else
  return __is_literal_type(T);
#endif
}

/// Whether `test.operator()<Argument>()` holds for a template argument of T.
template <class T, class Test> constexpr bool any_argument(Test /*test*/) {
  return []<template <class...> class Template, class... Arguments>(Template<Arguments...>*) {
    return (Test().template operator()<std::remove_cv_t<Arguments>>() || ...);
  }(static_cast<T*>(nullptr));
}

template <class T> constexpr bool holds_address();

struct AnyAddressHolder {
  template <class Member>
    requires(holds_address<Member>())
  operator Member() const;
};

/// Tries each base and member of an aggregate in turn, as far as the 33rd. Unlike the test above, it copes with
/// unions, and with the arrays that g++ 12 overlooks.
template <class T> constexpr bool has_member_with_address() {
  // clang-format off
#define SG_EIGHT SG_DETAIL_EIGHT(SG_DETAIL_BRACES, any)
#define SG_AFTER(n, ...) || requires { T{__VA_ARGS__, AnyAddressHolder()}; }
  if constexpr (requires { T{SG_EIGHT, SG_EIGHT, SG_EIGHT, SG_EIGHT, {}, {}}; }) return !is_provably_address_free<T>;
  else return requires { T{AnyAddressHolder()}; } SG_DETAIL_EACH_LIST(SG_AFTER, SG_DETAIL_BRACES);
#undef SG_AFTER
#undef SG_EIGHT
  // clang-format on
}

/// For a trivially copyable type. A class that hides a union counts as holding one.
template <class T> constexpr bool holds_address() {
  if constexpr (std::is_pointer_v<T> || std::is_reference_v<T> || std::is_member_function_pointer_v<T>) return true;
  else if constexpr (FixedArray<T>) return holds_address<ItemOf<T>>();
  else if constexpr (!std::is_class_v<T> && !std::is_union_v<T>) return false;
  else if constexpr (is_span<T> || requires(T& text) { text.remove_prefix(std::size_t{}); }) return true;
  else if constexpr (Complex<T>) return false; // Clang cannot make one from bytes.
  else if constexpr (Optional<T> || Variant<T> || Tuple<T>)
    return any_argument<T>([]<class Part>() { return holds_address<Part>(); });
  else if constexpr (alignof(T) < alignof(void*) && !std::is_aggregate_v<T>) return false;
  else if constexpr (std::is_aggregate_v<T> && requires { T{}; }) return has_member_with_address<T>();
  else return can_be_proved<T>() && !is_provably_address_free<T>;
}

} // namespace shardgrad::detail
