// Each case reaches `w` or its own array at `k`, or up to `k`, in another way.
#pragma once

#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <cassert>
#include <deque>
#include <numeric>
#include <optional>
#include <string>

enum class Way : char {
  subscript,
  loop,
  falling,
  nested,
  unsigned_loop,
  guarded,
  early_exit,
  caught,
  body,
  by_element,
  span,
  part,
  array,
  built_in,
  deque,
  back,
  algorithm,
  address,
  written,
  text,
  pair,
  counted,
  ranges,
  largest,
  found,
  stepped
};

inline double caught(const std::vector<double>& w, int k) {
  double total = 0;
  try {
    for (int j = 0; j < k + 9; ++j) {
      if (j > k) throw std::domain_error("enough");
      total += w[j];
    }
  } catch (const std::exception&) {
    return total;
  }
  return 0;
}

inline double in_loops(Way way, const std::vector<double>& w, int k) {
  double total = 0;
  if (way == Way::loop)
    for (int j = 0; j <= k; ++j) total += w[j] * w[j];
  if (way == Way::falling)
    for (int j = 0; j <= k; ++j) total += w[2 - j];
  if (way == Way::nested)
    for (int i = 0; i <= k; ++i)
      for (int j = 0; j < i; ++j) total += w[k - i + 1];
  if (way == Way::unsigned_loop)
    for (unsigned j = 0; j < static_cast<unsigned>(k + 1); ++j) total += w[j];
  if (way == Way::guarded)
    for (int j = -1; j < k + 9; ++j) total += j >= 0 && j <= k ? w[j] : 0;
  if (way == Way::early_exit)
    for (int j = 0; j < k + 9; ++j) {
      if (j > k) break;
      total += w[j];
    }
  return total;
}

SG_DIFFERENTIABLE SG_WITH(jvp) inline double reach(Way way, const std::vector<double>& w, int k) {
  const std::span<const double> view(w);
  const std::array<double, 3> array{w.front(), w.front(), w.front()};
  const double built_in[3] = {w.front()};
  switch (way) {
  case Way::subscript: return w[k];
  case Way::caught: return caught(w, k);
  case Way::body: return shardgrad::map_reduce(shardgrad::range(4), [&](std::size_t) { return w[k]; });
  case Way::by_element: return shardgrad::map_reduce(shardgrad::range(k + 1), [&](std::size_t i) { return w[i]; });
  case Way::span: return view[k];
  case Way::part: return view.subspan(1, k).size() * w.back();
  case Way::array: return array[k];
  case Way::built_in: return built_in[k];
  case Way::deque: return std::deque<double>(w.begin(), w.end())[k];
  case Way::back: return view.first(3 - k).back();
  case Way::algorithm: {
    const std::vector<double> ones(k + 1, 1);
    return std::inner_product(ones.begin(), ones.end(), w.begin(), 0.0);
  }
  case Way::address: return std::accumulate(&w[0], &w[k + 1], 0.0);
  case Way::written: {
    std::vector<double> copy(3);
    copy[k] = w[0];
    return copy[2];
  }
  case Way::text: return w[0] * std::string("a")[k - 1];
  case Way::pair: return std::vector<double>(w.begin(), w.begin() + k + 1).back();
  case Way::counted: {
    std::vector<double> copy(9);
    std::copy_n(w.begin() + 1, k, copy.begin());
    return copy[0];
  }
  case Way::ranges: {
    std::vector<double> copy(5 - k);
    std::ranges::copy(w, copy.begin());
    return copy[0];
  }
  case Way::largest: {
    const std::span<const double> rest = view.subspan(k);
    return std::ranges::max(rest);
  }
  case Way::found: return *std::max_element(w.begin() + k, w.end());
  case Way::stepped: return *std::prev(view.end(), k + 1);
  default: return in_loops(way, w, k);
  }
}

SG_DIFFERENTIABLE inline double asserts(double x) {
  assert(x > 0);
  return x;
}

SG_DIFFERENTIABLE inline double cycles(const std::vector<double>& w, std::optional<double> scale, int from, int to) {
  double total = 0;
  for (int i = 0; i < 3; ++i) total += w[(i + from) % w.size()];
  return *scale * std::accumulate(w.begin() + from, w.begin() + to, total);
}
