// Lets plain code call `grad`.
#pragma once

#include <shardgrad/ops/derivatives.h>

namespace shardgrad::detail {

/// Generated code specialises it with `run`, and then instantiates the function below. That function itself cannot be
/// specialised, since the user's code has already called it.
template <auto g, class... Rest> struct PlainGradient;

template <auto g, class... Rest> Owned<PointOf<g>> generated_gradient(const PointOf<g>& x, const Rest&... rest) {
  return PlainGradient<g, Rest...>::run(x, rest...);
}

} // namespace shardgrad::detail
