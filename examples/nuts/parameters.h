#pragma once

#include <shardgrad/shardgrad.h>

#include <vector>

namespace sg = shardgrad;

template <class Coefficients> struct Parameters {
  Coefficients beta;
  double log_sigma;
};

using ReplicatedParameters = Parameters<std::vector<double>>;
using ShardedParameters = Parameters<sg::Sharded<double>>;

// With `axpy`, `dot` and `zeros_like`, this is all that the sampler needs of either kind.

/// f(i, a[i], b[i]) for each number i.
template <class F> ReplicatedParameters elementwise(const ReplicatedParameters& a, const ReplicatedParameters& b, F f) {
  std::vector<double> beta(a.beta.size());
  for (std::size_t i = 0; i < beta.size(); ++i) beta[i] = f(i, a.beta[i], b.beta[i]);
  return {std::move(beta), f(a.beta.size(), a.log_sigma, b.log_sigma)};
}

template <class F> ShardedParameters elementwise(const ShardedParameters& a, const ShardedParameters& b, F f) {
  return {sg::map(sg::zip(sg::range(a.beta.layout()), a.beta, b.beta), f), f(a.beta.size(), a.log_sigma, b.log_sigma)};
}
