// `grad` and `implicit`, in terms of the derivatives of a function that the tool takes first.
#pragma once

#include "rules.h"

#ifdef SG_RUNTIME_INCLUDED
#include <shardgrad/ad/implicit.h>

namespace shardgrad::prelude {
namespace intrinsic {

// Each is an `inner_derivative` op. The first three are of `function(x, closure)` by `x`.

template <auto function, class X, class Closure> double tangent(const X& x, const Closure& closure, const X& direction);
// Adds to `gradient` in one reverse sweep. False, with nothing done, if that sweep could not be differentiated again.
template <auto function, class X, class Closure> bool add_gradient(const X& x, const Closure& closure, X& gradient);
template <auto function, class X, class Closure>
void linearize(const X& x, const Closure& closure, detail::LinearSystem& system);

// Calls function(from, to), with no derivative in any real that it reads.
template <auto function, class T> void on_values(const T& from, T& to);

void solved();

} // namespace intrinsic

// Visits each number of `a` beside that of `b`, which has its shape.
template <class T, class Visit> void for_each_number(T& a, T& b, const Visit& visit) {
  const auto visit_members = [&]<class... M>(const std::tuple<M&...>& these, const std::tuple<M&...>& those) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (prelude::for_each_number(std::get<K>(these), std::get<K>(those), visit), ...);
    }(std::index_sequence_for<M...>());
  };
  const auto tie = [](auto&... members) { return std::tie(members...); };
  if constexpr (std::is_arithmetic_v<T>) visit(a, b);
  else if constexpr (detail::Label<T>) return;
  else if constexpr (detail::Tuple<T>) visit_members(std::apply(tie, a), std::apply(tie, b));
  else if constexpr (detail::PlainStruct<T>) visit_members(detail::struct_fields(a), detail::struct_fields(b));
  else if constexpr (requires { std::data(a), std::size(a); } && !detail::View<T> && !detail::SparseMatrix<T>)
    for (std::size_t i = 0; i < static_cast<std::size_t>(std::size(a)); ++i)
      prelude::for_each_number(std::data(a)[i], std::data(b)[i], visit);
  else
    static_assert(sizeof(T) == 0, "shardgrad: grad<g> differentiates by numbers, arrays, vectors, dense matrices, and "
                                  "tuples or plain structs of those; pass anything else as a later argument");
}

template <class R, class X, class... Rest> std::type_identity<X> first_parameter(R (*)(X, Rest...));

template <class Result, class X, class F> Result apply_to(const X& x, const F& f) {
  if constexpr (detail::Container<Result>) return operation::reshard(f(x), x.layout());
  else return f(x);
}

template <class T> void assign(const T& from, T& to) { to = from; }

// Unlike `stop_gradient` it is not native, so a checkpoint can restore its result.
template <class T> T value_of(const T& x) {
  if constexpr (std::is_floating_point_v<T> || detail::Container<T>) {
    return stop_gradient(x);
  } else {
    T value{};
    intrinsic::on_values<&assign<T>>(x, value);
    return value;
  }
}

namespace operation {

template <auto g, class X, class... Rest> detail::Owned<X> grad(const X& given, const Rest&... rest) {
  using Point = detail::Owned<X>;
  using Parameter = typename decltype(prelude::first_parameter(g))::type;
  const auto function = [&](const Point& y) { return g(rule::passed_as<Parameter>(y), rest...); };
  constexpr auto at = &apply_to<double, Point, decltype(function)>;
  const Point& x = [&]() -> decltype(auto) {
    if constexpr (detail::is_span<X>) return Point(given.begin(), given.end());
    else if constexpr (detail::View<X>) return Point(given);
    else return given;
  }();

  if constexpr (std::is_arithmetic_v<X>) {
    static_assert(std::is_floating_point_v<X>, "shardgrad: grad<g> cannot differentiate by an integer");
    return static_cast<X>(intrinsic::tangent<at>(x, function, X(1)));
  } else {
    Point gradient = x;
    prelude::for_each_number(gradient, gradient, [](auto& number, auto&) { number = 0; });
    if (intrinsic::add_gradient<at>(x, function, gradient)) return gradient;
    Point direction = gradient;
    prelude::for_each_number(gradient, direction, [&]<class Number>(Number& slope, Number& along) {
      if constexpr (std::is_floating_point_v<Number>) {
        along = 1;
        slope = static_cast<Number>(intrinsic::tangent<at>(x, function, direction));
        along = 0;
      }
    });
    return gradient;
  }
}

// Newton's steps, with the residual's value taken as zero and its Jacobian as data. So they leave the solution as it
// is, and each makes one more order of its derivatives right.
template <class T, class F> T implicit(const T& solution, const F& residual) {
  intrinsic::solved();
  T y = prelude::value_of(solution);
  if (intrinsic::derivative_order() == 0) return y;
  if constexpr (std::is_floating_point_v<T>) {
    const double slope = intrinsic::stop_gradient(intrinsic::tangent<&apply_to<double, T, F>>(y, residual, T(1)));
    if (slope == 0 || !std::isfinite(slope)) detail::throw_singular_system();
    for (int order = 0; order < intrinsic::derivative_order(); ++order) {
      const double r = residual(std::as_const(y));
      y -= static_cast<T>((r - intrinsic::stop_gradient(r)) / slope);
    }
  } else {
    detail::LinearSystem system;
    intrinsic::linearize<&apply_to<T, T, F>>(y, residual, system);
    for (int order = 0; order < intrinsic::derivative_order(); ++order)
      y = detail::newton_step(y, prelude::apply_to<T>(y, residual), system, false);
  }
  return y;
}

} // namespace operation

template <class T>
SG_PUSHFORWARD_OF(detail::newton_step)
T newton_step_pushforward(const T&, const T&, const detail::LinearSystem& system, bool, const T& d_y, const T& d_r) {
  return detail::newton_step(d_y, d_r, system, true);
}

} // namespace shardgrad::prelude
#endif
