// What a generated header needs.
#pragma once

#include <shardgrad/data/containers.h>
#include <shardgrad/data/matrix.h>
#include <shardgrad/support/views.h>

#include <iosfwd>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace shardgrad {

/// A gradient compared with finite differences along random directions.
struct GradientCheck {
  struct Direction {
    double derivative; ///< from the gradient
    double difference; ///< from the function alone
    bool agrees;
  };

  std::vector<Direction> directions;

  /// Whether they agree in every direction.
  operator bool() const;
};

std::ostream& operator<<(std::ostream& out, const GradientCheck& check);

namespace detail {
template <class T> struct Tangent {
  using type = const Owned<T>&;
};
template <class T, std::size_t N> struct Tangent<std::span<T, N>> {
  using type = std::span<const T>;
};
/// How the tangent of a parameter is passed.
template <class Param> using TangentOf = typename Tangent<std::remove_cvref_t<Param>>::type;

template <class Value, class Param>
using JacobianOf =
    std::conditional_t<Container<Value> && !Container<std::remove_cvref_t<Param>>, Rows<double>, shardgrad::Matrix>;

/// An object that is fit to become the gradient of `x`.
template <class D, class X> D blank_gradient([[maybe_unused]] const X& x) {
  if constexpr (std::is_default_constructible_v<D>) return D();
  else return x;
}

/// A member function as a free one.
template <auto member, class Result, class Object, class... Params>
Result call_member(const Object& object, Params... arguments) {
  return (object.*member)(std::forward<Params>(arguments)...);
}

class Recording;
} // namespace detail

} // namespace shardgrad
