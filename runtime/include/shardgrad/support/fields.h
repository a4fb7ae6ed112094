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

// No template can spell out a list of `{}`, or the names of a structured binding. So SG_DETAIL_EACH_LIST(F, X) gives
// F(n, X(name)...) with n different names, for n from 32 down to 1. Each level first adds its names, and then does not.
// clang-format off
#define SG_DETAIL_FOUR(X, p) X(p##0), X(p##1), X(p##2), X(p##3)
#define SG_DETAIL_EIGHT(X, p) SG_DETAIL_FOUR(X, p##0), SG_DETAIL_FOUR(X, p##1)
#define SG_DETAIL_ADD_1(F, X, n, ...) F(n + 1, __VA_ARGS__, X(a)) F(n, __VA_ARGS__)
#define SG_DETAIL_ADD_2(F, X, n, ...) \
  SG_DETAIL_ADD_1(F, X, n + 2, __VA_ARGS__, X(b0), X(b1)) SG_DETAIL_ADD_1(F, X, n, __VA_ARGS__)
#define SG_DETAIL_ADD_4(F, X, n, ...) \
  SG_DETAIL_ADD_2(F, X, n + 4, __VA_ARGS__, SG_DETAIL_FOUR(X, c)) SG_DETAIL_ADD_2(F, X, n, __VA_ARGS__)
#define SG_DETAIL_ADD_8(F, X, n, ...) \
  SG_DETAIL_ADD_4(F, X, n + 8, __VA_ARGS__, SG_DETAIL_EIGHT(X, d)) SG_DETAIL_ADD_4(F, X, n, __VA_ARGS__)
#define SG_DETAIL_EACH_LIST(F, X) \
  SG_DETAIL_ADD_8(F, X, 17, X(e), SG_DETAIL_EIGHT(X, f), SG_DETAIL_EIGHT(X, g)) SG_DETAIL_ADD_8(F, X, 1, X(e))
#define SG_DETAIL_BRACES(name) {}
#define SG_DETAIL_NAME(name) field_##name

/// Each `{}` initialises exactly one member, even an array, so the longest list of them that compiles counts them.
template <class T> constexpr int field_count() {
#define SG_TRY(n, ...) if constexpr (requires { T{__VA_ARGS__}; }) return n; else
  SG_DETAIL_EACH_LIST(SG_TRY, SG_DETAIL_BRACES) return 0;
#undef SG_TRY
}

template <class T> auto struct_fields([[maybe_unused]] T& value) {
  constexpr int count = field_count<std::remove_const_t<T>>();
  static_assert(count > 0 || std::is_empty_v<T>,
                "shardgrad: every member of this struct must be default constructible");
#define SG_BIND(n, ...) if constexpr (count == n) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); } else
  SG_DETAIL_EACH_LIST(SG_BIND, SG_DETAIL_NAME) return std::tuple<>();
#undef SG_BIND
}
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

/// For a class that `fields` may not suit, generated code specialises a template `Fields`. Its `each(x, visit)` calls
/// `visit(name, member)`.
template <class T, template <class> class Fields>
concept DescribedBy = requires { sizeof(Fields<T>); };

/// A cast in this form also reaches a private base.
template <class Base, class T> auto& base_of(T& object) {
  return std::conditional_t<std::is_const_v<T>, const Base&, Base&>(object);
}

} // namespace shardgrad::detail
