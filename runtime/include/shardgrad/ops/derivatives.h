// Derivatives within differentiated code. The compiler knows both functions by name.
#pragma once

#include <shardgrad/support/views.h>

namespace shardgrad {
namespace detail {

template <class Function> struct FirstParameter {
  static_assert(sizeof(Function) == 0, "shardgrad: grad<g> needs g to be a free function that has a parameter");
};
template <class R, class X, class... Rest, bool is_noexcept>
struct FirstParameter<R (*)(X, Rest...) noexcept(is_noexcept)> {
  static_assert(std::is_floating_point_v<R>, "shardgrad: grad<g> needs g to return one real");
  static_assert(!lets_callee_write<X>(), "shardgrad: grad<g> needs g to leave its first argument as it is");
  using type = std::remove_cvref_t<X>;
};
template <auto g> using PointOf = typename FirstParameter<decltype(g)>::type;

/// The generated source defines it, for the calls of `grad` that are in the tool's file and in its headers.
template <auto g, class... Rest> Owned<PointOf<g>> generated_gradient(const PointOf<g>& x, const Rest&... rest);

/// Throws std::runtime_error.
[[noreturn]] void throw_singular_system();

} // namespace detail

/// The gradient of g(x, rest...) by x.
template <auto g, class... Rest>
detail::Owned<detail::PointOf<g>> grad(const detail::PointOf<g>& x, const Rest&... rest) {
  return detail::generated_gradient<g, Rest...>(x, rest...);
}

/// `solution`, with the derivative that keeps `residual(solution)` at zero.
template <class T, class Residual> T implicit(const T& solution, const Residual& /*residual*/) {
  static_assert(!std::is_integral_v<T> && !detail::View<T>,
                "shardgrad: a solution must be a real, or own the reals that it has");
  return solution;
}

} // namespace shardgrad
