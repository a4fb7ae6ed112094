// <algorithm>, <numeric> and <utility>.
#pragma once

#include "common.h"

#include <functional>
#include <iterator>
#include <ranges>
#include <tuple>

inline Vector extremes(const Vector& x) {
  const auto [low, high] = std::minmax(x[0], x[1]);
  const auto [least, most] = std::minmax_element(x.begin(), x.end());
  const auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
  return {low,
          high,
          *least,
          *most,
          std::min({x[0], x[2], x[4]}),
          std::max(x[1], x[2], by_size),
          std::clamp(x[0], -x[2] * x[2], x[2] * x[2]),
          *std::min_element(x.begin(), x.end(), by_size)};
}

inline Vector sorts(const Vector& x) {
  Vector many(20);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = x[i % x.size()] * (1 + 0.37 * i);
  Vector stable = x, partial = x, nth = x;
  std::sort(many.begin(), many.end(), std::greater<>());
  std::stable_sort(stable.begin(), stable.end());
  std::partial_sort(partial.begin(), partial.begin() + 3, partial.end());
  std::nth_element(nth.begin(), nth.begin() + 2, nth.end());
  return {digest(many), digest(stable), digest(partial), nth[2]};
}

inline Vector searches(const Vector& x) {
  const auto negative = [](double v) { return v < 0; };
  const Vector knots{-9, x[0] - 3, x[1], x[2] + 4, 9};
  return {*std::find_if(x.begin(), x.end(), negative),
          *std::find(x.rbegin(), x.rend(), x[2]),
          x[0] * std::count_if(x.begin(), x.end(), negative),
          std::all_of(x.begin(), x.end(), negative) || std::none_of(x.begin(), x.end(), negative) ? x[0] : x[1],
          *std::lower_bound(knots.begin(), knots.end(), x[3]),
          *std::prev(std::upper_bound(knots.begin(), knots.end(), x[4])),
          std::is_sorted(knots.begin(), knots.end()) && !std::equal(knots.begin(), knots.end(), x.begin()) ? x[2]
                                                                                                           : x[3]};
}

inline Vector copies_and_fills(const Vector& x) {
  Vector a(8), b;
  std::fill(a.begin(), a.end(), x[0]);
  std::fill_n(a.data(), 2, 0.0);
  std::copy(x.begin(), x.begin() + 3, a.begin() + 1);
  std::copy_backward(a.begin(), a.begin() + 4, a.begin() + 6);
  std::copy_n(x.data() + 4, 2, a.data());
  std::copy_if(x.begin(), x.end(), std::back_inserter(b), [](double v) { return v > 0; });
  std::transform(b.begin(), b.end(), a.begin(), b.begin(), std::multiplies<double>());
  std::for_each(b.begin(), b.end(), [&](double& v) { v += a[7]; });
  std::generate(a.end() - 2, a.end(), [state = x[1]]() mutable { return state *= state; });
  std::replace_if(a.begin(), a.end(), [](double v) { return v < -1; }, x[3]);
  std::move(a.begin() + 1, a.end(), a.begin());
  return {digest(a), digest(b)};
}

inline Vector permutations(const Vector& x) {
  Vector a = x, b{x[0], x[0], x[1], x[1], x[2]};
  std::reverse(a.begin(), a.end());
  std::rotate(a.begin(), a.begin() + 2, a.end());
  std::swap_ranges(a.begin(), a.begin() + 2, a.end() - 2);
  std::iter_swap(a.begin(), a.begin() + 3);
  std::partition(a.begin(), a.end(), [](double v) { return v < 0.5; });
  std::next_permutation(a.begin(), a.end());
  b.erase(std::unique(b.begin(), b.end()), b.end());
  b.erase(std::remove_if(b.begin(), b.end(), [](double v) { return v < -1; }), b.end());
  return {digest(a), digest(b)};
}

inline Vector heaps_and_merges(const Vector& x) {
  Vector heap = x, merged(4);
  std::make_heap(heap.begin(), heap.end());
  std::pop_heap(heap.begin(), heap.end());
  heap.back() *= x[0];
  std::push_heap(heap.begin(), heap.end());
  const double left[] = {x[0], x[0] + 1}, right[] = {x[2], x[2] + 2};
  std::merge(std::begin(left), std::end(left), std::begin(right), std::end(right), merged.begin());
  return {digest(heap), digest(merged)};
}

inline Vector numeric_algorithms(const Vector& x) {
  Vector sums = x, steps(x.size()), scanned(x.size()), counted(3);
  std::partial_sum(sums.begin(), sums.end(), sums.begin(), std::multiplies<>());
  std::adjacent_difference(x.begin(), x.end(), steps.begin());
  std::inclusive_scan(x.begin(), x.end(), scanned.begin());
  std::exclusive_scan(scanned.begin(), scanned.end(), scanned.begin(), x[0]);
  std::iota(counted.begin(), counted.end(), x[1]);
  return {digest(sums),
          digest(steps),
          digest(scanned),
          digest(counted),
          std::reduce(x.begin(), x.end()),
          std::transform_reduce(x.begin(), x.end(), steps.begin(), 0.0),
          std::transform_reduce(x.begin(), x.end(), 1.0, std::multiplies<>(), [](double v) { return 1 + v; }),
          std::inner_product(x.begin(), x.end(), x.rbegin(), x[2]),
          x[0] * std::gcd(x.size(), std::size_t{4})};
}

inline Vector utilities(const Vector& x) {
  double a = x[0], b = x[1], left[] = {x[2], x[3]}, right[] = {x[4], x[5]};
  std::swap(a, b);
  std::swap(left, right);
  const double old = std::exchange(a, a * b);
  std::tie(a, b) = std::make_pair(b * 2, a);
  std::tie(std::ignore, left[0]) = std::tuple(1, left[1] * a);
  const auto product = [](double p, int n, double q) { return p * n * q; };
  const std::reference_wrapper<double> alias = std::ref(b);
  alias.get() *= old;
  return {a,
          b,
          digest(left),
          std::as_const(right)[1],
          std::invoke(product, a, 2, b),
          std::apply(product, std::tuple_cat(std::make_tuple(a, 3), std::make_tuple(old))),
          std::min(std::pair(a, b), std::pair(b, a)).second};
}

inline Vector range_algorithms(const Vector& x) {
  struct Item {
    double key, load;
  };
  Vector a(x.size()), b = x;
  std::ranges::transform(x, a.begin(), [](double v) { return v * v; });
  std::ranges::reverse(a);
  std::ranges::fill(std::span(b).first(2), x[5]);
  std::ranges::copy(std::span(a).last(2), b.begin() + 3);
  std::ranges::for_each(b, [&](double& v) { v *= x[0]; });
  std::array items{Item{x[0], x[1]}, Item{x[2], x[3]}, Item{x[4], x[5]}};
  std::ranges::sort(items, {}, &Item::key);
  return {digest(a),
          digest(b),
          items[0].load,
          std::ranges::max(x),
          *std::ranges::min_element(a),
          *std::ranges::find_if(x, [](double v) { return v < 0; }),
          std::ranges::minmax(x).min};
}

inline Vector range_views(const Vector& x) {
  double total = 0;
  for (const int i : std::views::iota(0, 4)) total += x[i] * x[i + 1];
  return {total, digest(x | std::views::reverse | std::views::take(3)),
          digest(x | std::views::drop(1) | std::views::transform([&](double v) { return v * x[0]; }))};
}
