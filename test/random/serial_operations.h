// The runtime's containers and operations as plain loops, for the reference evaluation.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#define SG_CHECKPOINT(...)
#define SG_CONST
#define SG_DIFFERENTIABLE
#define SG_WITH(...)

namespace sg {

struct Range {
  std::size_t count;

  std::size_t size() const { return count; }
  std::size_t operator[](std::size_t i) const { return i; }
};

template <class T> struct Sharded {
  std::vector<T> items;

  std::size_t size() const { return items.size(); }
  Range layout() const { return {size()}; }
  const std::vector<T>& local() const { return items; }
  const T& operator[](std::size_t i) const { return items[i]; }
};

template <class T> struct Rows {
  std::vector<T> items;
  std::size_t columns = 0;

  std::size_t size() const { return columns == 0 ? 0 : items.size() / columns; }
  Range layout() const { return {size()}; }
  std::span<const T> operator[](std::size_t i) const { return {&items[i * columns], columns}; }
};

template <class A, class B> struct Zip {
  A first;
  B second;

  std::size_t size() const { return first.size(); }
};

inline void require_equal(std::size_t a, std::size_t b) {
  if (a != b) throw std::invalid_argument("unequal sizes");
}

inline Range range(std::size_t size) { return {size}; }
inline Range range(Range layout) { return layout; }

template <class A, class B> Zip<A, B> zip(const A& a, const B& b) {
  require_equal(a.size(), b.size());
  return {a, b};
}

template <class Xs, class F, class... Leading> auto call(const Xs& xs, std::size_t i, F& f, Leading&... leading) {
  return f(leading..., xs[i]);
}
template <class A, class B, class F, class... Leading>
auto call(const Zip<A, B>& xs, std::size_t i, F& f, Leading&... leading) {
  return f(leading..., xs.first[i], xs.second[i]);
}

template <class Xs, class F> auto map(const Xs& xs, F f) {
  Sharded<decltype(call(xs, 0, f))> results;
  for (std::size_t i = 0; i < xs.size(); ++i) results.items.push_back(call(xs, i, f));
  return results;
}

template <class T, class F> Rows<T> make_rows(std::size_t size, std::size_t columns, F fill) {
  Rows<T> rows{std::vector<T>(size * columns), columns};
  for (std::size_t i = 0; i < size; ++i) fill(i, std::span<T>(&rows.items[i * columns], columns));
  return rows;
}

/// Calls `f` on each pair of numbers. The only struct is one with the members u, v and count.
template <class T, class F> void each_pair(T& a, const T& b, F f) {
  if constexpr (requires { a.items; }) {
    each_pair(a.items, b.items, f);
  } else if constexpr (requires { a.size(); }) {
    require_equal(a.size(), b.size());
    for (std::size_t i = 0; i < a.size(); ++i) each_pair(a[i], b[i], f);
  } else if constexpr (requires { a.count; }) {
    f(a.u, b.u);
    f(a.v, b.v);
    f(a.count, b.count);
  } else {
    f(a, b);
  }
}

template <class T> T zeros_like(T x) {
  each_pair(x, x, [](auto& to, const auto&) { to = 0; });
  return x;
}

template <class T> T stop_gradient(T x) {
  each_pair(x, x, []<class Number>(Number& to, const Number& from) {
    if constexpr (std::is_class_v<Number>) to = value_of(from);
  });
  return x;
}

template <class T> T sum(const Sharded<T>& xs) {
  if (xs.size() == 0) return T{};
  T total = xs[0];
  for (std::size_t i = 1; i < xs.size(); ++i) each_pair(total, xs[i], [](auto& to, const auto& term) { to += term; });
  return total;
}

template <class T> std::vector<T> sum(const Rows<T>& xs) {
  return sum(map(xs, [](std::span<const T> row) { return std::vector<T>(row.begin(), row.end()); }));
}

template <class T, class Identity, class Op> T reduce(const Sharded<T>& xs, Identity identity, Op op) {
  T total = identity;
  for (const T& x : xs.items) total = op(total, x);
  return total;
}

template <class T> T max(const Sharded<T>& xs) {
  return reduce(xs, -HUGE_VAL, [](T a, T b) { return a < b ? b : a; });
}
template <class T> T min(const Sharded<T>& xs) {
  return reduce(xs, HUGE_VAL, [](T a, T b) { return b < a ? b : a; });
}
template <class T> T logsumexp(const Sharded<T>& xs) {
  return log(sum(map(xs, [](T x) { return exp(x); })));
}

template <class Xs, class U, class F> U accumulate(const Xs& xs, U total, F f) {
  for (std::size_t i = 0; i < xs.size(); ++i) call(xs, i, f, total);
  return total;
}

template <class Xs, class F> auto map_reduce(const Xs& xs, F f) { return sum(map(xs, f)); }
template <class Xs, class F, class Identity, class Op> auto map_reduce(const Xs& xs, F f, Identity identity, Op op) {
  return reduce(map(xs, f), identity, op);
}
template <class F> auto pmap(std::size_t count, F f) { return map(range(count), f).items; }
template <class F> auto pmap_reduce(std::size_t count, F f) { return map_reduce(range(count), f); }
template <class... F> auto parallel(F... branches) { return std::tuple<decltype(branches())...>{branches()...}; }
template <class F> auto on_root(F f) { return f(); }
template <class Xs> auto gather(const Xs& xs) { return xs.items; }

template <class Xs> Xs reshard(const Xs& xs, Range layout) {
  require_equal(xs.size(), layout.size());
  return xs;
}
template <class Xs, class F> Xs balance(const Xs& xs, F /*cost*/) { return xs; }
template <class T> Sharded<T> shard(const std::vector<T>& values) { return {values}; }
template <class T> Sharded<T> shard(const std::vector<T>& values, Range layout) {
  return reshard(shard(values), layout);
}
template <class T> Sharded<T> scatter(const std::vector<T>& values) { return {values}; }
template <class T> Sharded<T> borrow(const std::vector<T>& values) { return {values}; }

template <class T> Sharded<T> batch(const Sharded<T>& xs, std::size_t first, std::size_t step) {
  Sharded<T> chosen;
  for (std::size_t i = first; i < xs.size(); i += step) chosen.items.push_back(xs[i]);
  return chosen;
}

} // namespace sg
