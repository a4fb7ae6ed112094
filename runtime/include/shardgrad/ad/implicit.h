// The derivative of `implicit`, for a solution that is more than one number.
#pragma once

#include <shardgrad/ad/call.h>
#include <shardgrad/annotations.h>
#include <shardgrad/linalg/linear_system.h>
#include <shardgrad/ops/vectors.h>

#include <limits>

namespace shardgrad::detail {

/// This rank's reals of `x`, were it laid out as `shape` is.
template <class T> std::vector<double> reals_of(const T& x, const T& shape) {
  std::vector<double> reals;
  append_seeds(reals, shape, x);
  return reals;
}
inline std::vector<double> reals_of(std::vector<double>&& x, const std::vector<double>& /*shape*/) {
  return std::move(x);
}

inline const std::vector<double>& from_reals(const std::vector<double>& reals, const std::vector<double>& /*shape*/) {
  return reals;
}

template <class T> T from_reals(const std::vector<double>& reals, const T& shape) {
  T x{};
  shape_like(x, shape);
  assign_reals(x, reals);
  return x;
}

/// The Jacobian of a residual at `y`, from its generated `vjp` and `jvp`. The latter may be null. It reads the closure,
/// so it serves only until `implicit` returns.
template <class T, class Vjp, class Jvp> LinearSystem linearize(const T& y, const char& closure, Vjp vjp, Jvp jvp) {
  const auto point = std::make_shared<const T>(y);
  LinearSystem::Definition system;
  system.size = count_reals(y);
  system.is_sharded = Container<T>;
  if (has_shards(y) && !Container<T>)
    throw_invalid_call("a solution that is given to 'implicit' may be a sharded container, but may not hold one");
  system.epsilon = std::numeric_limits<double>::epsilon();
  auto note_type = [&]<class Real>(const Real*, std::size_t, Real*) {
    system.epsilon = std::max<double>(system.epsilon, std::numeric_limits<Real>::epsilon());
  };
  for_each_run(y, nullptr, note_type);
  if constexpr (Container<T> && ArrayOfReals<T>) system.epsilon = std::numeric_limits<ItemOf<T>>::epsilon();

  auto recorded = vjp(y, closure);
  if (count_reals(recorded.value) != system.size)
    throw_invalid_call("the residual that is given to 'implicit' must have the shape of the solution");
  recorded.value = T{};
  system.transposed_times = [point, recorded](const LinearSystem::Numbers& v) {
    return reals_of(recorded.pullback(from_reals(v, *point)).d_y, *point);
  };
  if constexpr (!std::is_null_pointer_v<Jvp>)
    system.times = [point, closure = &closure, jvp](const LinearSystem::Numbers& v) {
      return reals_of(jvp(*point, *closure, from_reals(v, *point)).d_value, *point);
    };
  return LinearSystem(std::move(system));
}

/// y - J \ r, where J is the system. A value's residual counts as zero, so only a tangent moves.
template <class T> T newton_step(const T& y, const T& r, SG_CONST const LinearSystem& system, bool is_tangent) {
  if (!is_tangent) return y;
  std::vector<double> reals = reals_of(y, y);
  const std::vector<double> step = system.solve(reals_of(r, y));
  for (std::size_t i = 0; i < reals.size(); ++i) reals[i] -= step[i];
  return from_reals(reals, y);
}

template <class T>
SG_PULLBACK_OF(newton_step)
void newton_step_pullback(const T& y, const T& /*r*/, const LinearSystem& system, bool /*is_tangent*/,
                          const T& d_result, T& d_y, T& d_r) {
  std::vector<double> reals = reals_of(d_result, y);
  assign_reals(d_y, reals);
  reals = system.solve_transposed(reals);
  for (double& real : reals) real = -real;
  assign_reals(d_r, reals);
}

} // namespace shardgrad::detail
