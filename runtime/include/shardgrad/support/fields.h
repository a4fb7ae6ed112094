// Records, and their fields: tuples, complex numbers and plain structs.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace shardgrad::detail {

template <class T, template <class...> class Template> inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

template <class T> inline constexpr bool is_std_array = false;
template <class T, std::size_t N> inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
concept Tuple = is_instance<T, std::tuple> || is_instance<T, std::pair>;
// Recognised by its members, so that <complex> need not be parsed.
template <class T>
concept Complex = requires(T z, typename T::value_type part) {
  z.real(part);
  z.imag(part);
};

template <class Derived> struct AnyBaseOf {
  template <class Base>
    requires(std::is_base_of_v<Base, Derived> && !std::is_same_v<Base, Derived>)
  operator Base() const;
};
template <class T>
concept PlainStruct =
    std::is_class_v<T> && std::is_aggregate_v<T> && !is_std_array<T> && !requires { T{AnyBaseOf<T>()}; };
/// What `fields` takes apart.
template <class T>
concept Record = Tuple<T> || Complex<T> || PlainStruct<T>;

// A structured binding needs its names spelled out. Each `{}` initialises exactly one member, even an array, so the
// longest list of them that compiles counts the members.
// clang-format off
#define SG_DETAIL_LIST_1(X) X(1)
#define SG_DETAIL_LIST_2(X) SG_DETAIL_LIST_1(X), X(2)
#define SG_DETAIL_LIST_3(X) SG_DETAIL_LIST_2(X), X(3)
#define SG_DETAIL_LIST_4(X) SG_DETAIL_LIST_3(X), X(4)
#define SG_DETAIL_LIST_5(X) SG_DETAIL_LIST_4(X), X(5)
#define SG_DETAIL_LIST_6(X) SG_DETAIL_LIST_5(X), X(6)
#define SG_DETAIL_LIST_7(X) SG_DETAIL_LIST_6(X), X(7)
#define SG_DETAIL_LIST_8(X) SG_DETAIL_LIST_7(X), X(8)
#define SG_DETAIL_LIST_9(X) SG_DETAIL_LIST_8(X), X(9)
#define SG_DETAIL_LIST_10(X) SG_DETAIL_LIST_9(X), X(10)
#define SG_DETAIL_LIST_11(X) SG_DETAIL_LIST_10(X), X(11)
#define SG_DETAIL_LIST_12(X) SG_DETAIL_LIST_11(X), X(12)
#define SG_DETAIL_LIST_13(X) SG_DETAIL_LIST_12(X), X(13)
#define SG_DETAIL_LIST_14(X) SG_DETAIL_LIST_13(X), X(14)
#define SG_DETAIL_LIST_15(X) SG_DETAIL_LIST_14(X), X(15)
#define SG_DETAIL_LIST_16(X) SG_DETAIL_LIST_15(X), X(16)
#define SG_DETAIL_LIST_17(X) SG_DETAIL_LIST_16(X), X(17)
#define SG_DETAIL_LIST_18(X) SG_DETAIL_LIST_17(X), X(18)
#define SG_DETAIL_LIST_19(X) SG_DETAIL_LIST_18(X), X(19)
#define SG_DETAIL_LIST_20(X) SG_DETAIL_LIST_19(X), X(20)
#define SG_DETAIL_LIST_21(X) SG_DETAIL_LIST_20(X), X(21)
#define SG_DETAIL_LIST_22(X) SG_DETAIL_LIST_21(X), X(22)
#define SG_DETAIL_LIST_23(X) SG_DETAIL_LIST_22(X), X(23)
#define SG_DETAIL_LIST_24(X) SG_DETAIL_LIST_23(X), X(24)
#define SG_DETAIL_LIST_25(X) SG_DETAIL_LIST_24(X), X(25)
#define SG_DETAIL_LIST_26(X) SG_DETAIL_LIST_25(X), X(26)
#define SG_DETAIL_LIST_27(X) SG_DETAIL_LIST_26(X), X(27)
#define SG_DETAIL_LIST_28(X) SG_DETAIL_LIST_27(X), X(28)
#define SG_DETAIL_LIST_29(X) SG_DETAIL_LIST_28(X), X(29)
#define SG_DETAIL_LIST_30(X) SG_DETAIL_LIST_29(X), X(30)
#define SG_DETAIL_LIST_31(X) SG_DETAIL_LIST_30(X), X(31)
#define SG_DETAIL_LIST_32(X) SG_DETAIL_LIST_31(X), X(32)
#define SG_EMPTY(n) {}
#define SG_NAME(n) field##n
#define SG_TRY_FIELDS(n)                                    \
  if constexpr (requires { Plain{SG_DETAIL_LIST_##n(SG_EMPTY)}; }) { \
    auto& [SG_DETAIL_LIST_##n(SG_NAME)] = value;                   \
    return std::tie(SG_DETAIL_LIST_##n(SG_NAME));                  \
  } else

template <class T> auto struct_fields([[maybe_unused]] T& value) {
  using Plain = std::remove_const_t<T>;
  SG_TRY_FIELDS(32) SG_TRY_FIELDS(31) SG_TRY_FIELDS(30) SG_TRY_FIELDS(29)
  SG_TRY_FIELDS(28) SG_TRY_FIELDS(27) SG_TRY_FIELDS(26) SG_TRY_FIELDS(25)
  SG_TRY_FIELDS(24) SG_TRY_FIELDS(23) SG_TRY_FIELDS(22) SG_TRY_FIELDS(21)
  SG_TRY_FIELDS(20) SG_TRY_FIELDS(19) SG_TRY_FIELDS(18) SG_TRY_FIELDS(17)
  SG_TRY_FIELDS(16) SG_TRY_FIELDS(15) SG_TRY_FIELDS(14) SG_TRY_FIELDS(13)
  SG_TRY_FIELDS(12) SG_TRY_FIELDS(11) SG_TRY_FIELDS(10) SG_TRY_FIELDS(9)
  SG_TRY_FIELDS(8) SG_TRY_FIELDS(7) SG_TRY_FIELDS(6) SG_TRY_FIELDS(5)
  SG_TRY_FIELDS(4) SG_TRY_FIELDS(3) SG_TRY_FIELDS(2) SG_TRY_FIELDS(1)
  {
    static_assert(std::is_empty_v<Plain>, "shardgrad: every member of this struct must be default constructible");
    return std::tuple<>();
  }
}

#undef SG_TRY_FIELDS
#undef SG_NAME
#undef SG_EMPTY
// clang-format on

/// A tuple of references to the members of a record. A struct may have up to 32.
template <class T> auto fields(T& value) {
  if constexpr (Tuple<std::remove_const_t<T>>) {
    return std::apply([](auto&... members) { return std::tie(members...); }, value);
  } else if constexpr (Complex<std::remove_const_t<T>>) {
    using Part = std::conditional_t<std::is_const_v<T>, const typename T::value_type, typename T::value_type>;
    Part* const parts = reinterpret_cast<Part*>(&value); // The standard guarantees this view of std::complex.
    return std::tie(parts[0], parts[1]);
  } else {
    return struct_fields(value);
  }
}

/// Returns `use.operator()<Field...>()`, for the types of a tuple of references such as `fields` gives.
template <class Tie, class F> constexpr auto with_types(F use) {
  return [&]<class... Field>(std::tuple<Field...>*) {
    return use.template operator()<std::remove_cvref_t<Field>...>();
  }(static_cast<Tie*>(nullptr));
}
template <class T> using FieldsOf = decltype(fields(std::declval<T&>()));

} // namespace shardgrad::detail
