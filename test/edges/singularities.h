// Functions in which a zero meets an infinity, or a sum's derivative leaves the range.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <vector>

namespace singularities {
namespace sg = shardgrad;
using Reals = std::vector<double>;

enum class Term { hill, weibull, root_of_product, distance, censored, logistic, masked };

/// Smooth in x and y, whatever the datum t is.
template <class T> T term(Term kind, T x, T y, T t) {
  switch (kind) {
  case Term::hill: return 1 / (1 + std::pow(x / t, y));
  case Term::weibull: return std::exp(-std::pow(t / x, y));
  case Term::root_of_product: return std::sqrt(t * x * y);
  case Term::distance: {
    const T a = t / x - 0 / x, b = (y + t) - y, r = std::sqrt(a * a + b * b);
    return (1 + r + r * r / 3) * std::exp(-r);
  }
  case Term::censored: return std::erfc((x - t) / y);
  case Term::logistic: return y / (1 + std::exp(-x * t));
  default: return std::exp(std::log(y) - x * t);
  }
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double fused(const Reals& p, Term kind, SG_CONST const Reals& ts) {
  return sg::map_reduce(sg::range(ts.size()), [&](std::size_t i) { return term(kind, p[0], p[1], ts[i]); });
}

SG_DIFFERENTIABLE inline double unfused_floats(const Reals& p, Term kind, SG_CONST const Reals& ts) {
  return sg::sum(sg::map(sg::range(ts.size()), [&](std::size_t i) {
    return term(kind, static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(ts[i]));
  }));
}

/// Each row of t has as many entries as p.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double roots_of_dots(const Reals& p, SG_CONST const Reals& t) {
  double total = 0;
  for (std::size_t i = 0; i < t.size() / p.size(); ++i) {
    double dot = 0;
    for (std::size_t j = 0; j < p.size(); ++j) dot += t[i * p.size() + j] * p[j];
    total += std::sqrt(dot);
  }
  return total;
}

enum class Limit { exp_of_log, square_of_root, cosine_of_root, logistic_of_logit, saturation, floats, logs, mixture };

/// Each has a slope at w = 0 that is finite and not zero, unless `weight` is.
SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double at_a_limit(double w, Limit kind, SG_CONST double weight) {
  switch (kind) {
  case Limit::exp_of_log: return weight * std::exp(std::log(w) + 1);
  case Limit::square_of_root: return weight * (std::sqrt(w) * std::sqrt(w));
  case Limit::cosine_of_root: return weight * std::cos(std::sqrt(w));
  case Limit::logistic_of_logit: return weight / (1 + std::exp(-std::log(w / (1 - w))));
  case Limit::saturation: return weight / (1 + 2 / w);
  case Limit::floats: return weight * std::exp(static_cast<double>(std::log(static_cast<float>(w))));
  case Limit::logs: return weight * sg::logsumexp(sg::shard(Reals{std::log(w) + 1, std::log1p(-w)}));
  default:
    const Reals logs{std::log(w), std::log1p(-w)};
    return weight * sg::map_reduce(sg::range(200), [&](std::size_t i) {
             return std::log(std::exp(logs[0] - 0.01 * static_cast<double>(i)) + std::exp(logs[1] - 1));
           });
  }
}

template <class T> SG_DIFFERENTIABLE double log_of_sum(const std::vector<T>& x, SG_CONST T rate) {
  const T unit = x[1];
  return std::log(sg::map_reduce(sg::range(40), [&](std::size_t) { return std::exp(rate * x[0] + unit * T(1e-12)); }));
}
template double log_of_sum(const std::vector<double>&, double);
template double log_of_sum(const std::vector<float>&, float);

SG_DIFFERENTIABLE inline double log_of_tasks(double x) {
  return std::log(sg::pmap_reduce(3, [&](std::size_t) { return std::exp(705 * x); }));
}

void note_element();
SG_DIFFERENTIABLE inline double log_of_sum_with_effects(double x) {
  return std::log(sg::map_reduce(sg::range(3), [&](std::size_t) { return note_element(), std::exp(705 * x); }));
}

} // namespace singularities
