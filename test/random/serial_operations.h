// The runtime's operations as plain loops, for the reference evaluation.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#define SG_CHECKPOINT(...)
#define SG_CONST
#define SG_DIFFERENTIABLE
#define SG_WITH(...)

namespace sg {

template <class T> using Rows = std::vector<std::span<const T>>;

inline std::vector<std::size_t> range(std::size_t size) {
  std::vector<std::size_t> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

template <class A, class B> std::pair<A, B> zip(const A& a, const B& b) { return {a, b}; }

template <class T, class F> auto map(const std::vector<T>& xs, F f) {
  std::vector<decltype(f(xs[0]))> results(xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) results[i] = f(xs[i]);
  return results;
}

template <class A, class B, class F> auto map(const std::pair<A, B>& xs, F f) {
  std::vector<decltype(f(xs.first[0], xs.second[0]))> results(xs.first.size());
  for (std::size_t i = 0; i < results.size(); ++i) results[i] = f(xs.first[i], xs.second[i]);
  return results;
}

template <class T> void add_into(T& total, const T& term) {
  if constexpr (requires { term.size(); })
    for (std::size_t i = 0; i < term.size(); ++i) total[i] += term[i];
  else total += term;
}

template <class T> T sum(const std::vector<T>& xs) {
  T total = xs[0];
  for (std::size_t i = 1; i < xs.size(); ++i) add_into(total, xs[i]);
  return total;
}

template <class T> T logsumexp(const std::vector<T>& xs) {
  return log(sum(map(xs, [](T x) { return exp(x); })));
}

template <class T, class U, class F> U accumulate(const std::vector<T>& xs, U total, F f) {
  for (const T& x : xs) f(total, x);
  return total;
}

template <class Xs, class F> auto map_reduce(const Xs& xs, F f) { return sum(map(xs, f)); }
template <class F> auto pmap_reduce(std::size_t count, F f) { return map_reduce(range(count), f); }
template <class T> T max(const std::vector<T>& xs) { return *std::max_element(xs.begin(), xs.end()); }
template <class T> std::vector<T> gather(const std::vector<T>& xs) { return xs; }

} // namespace sg
