// Derivatives in the standard library's classes.
#pragma once

#include "../language/common.h"

#include <any>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <queue>
#include <random>
#include <ranges>
#include <set>
#include <stack>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <valarray>
#include <variant>

inline double maps(const Vector& x) {
  struct {
    std::map<std::string, double> named;
    Vector after;
  } model{{{"rate", x[0]}, {"level", 2}}, x};
  model.named["a key that is too long for the string itself"] += x[1] * model.named.at("rate");
  model.after[0] *= model.named.find("level")->second;
  // Enough insertions and removals for every kind of rotation.
  std::map<int, double> tree;
  for (int i = 0; i < 200; ++i) {
    tree[i * 37 % 101] += x[i % 6];
    if (i % 3 == 0) tree.erase(i * 53 % 101);
  }
  const std::map<int, double> copy = tree;
  double total = digest(model.named | std::views::values) + digest(model.after);
  for (auto each = copy.rbegin(); each != copy.rend(); ++each) total = 0.9 * total + each->second;
  return total;
}

inline double sets(const Vector& x) {
  std::multiset<double> sorted(x.begin(), x.end());
  sorted.erase(sorted.begin());
  return digest(sorted) * *sorted.lower_bound(0);
}

inline double hash_tables(const Vector& x) {
  std::unordered_map<std::string, Vector> groups;
  std::unordered_set<int> seen;
  for (int i = 0; i < 30; ++i)
    if (seen.insert(i * i % 23).second) groups[std::to_string(i % 17)].push_back(x[i % 6] * i);
  groups.erase("3");
  double total = 0;
  for (const auto& [name, values] : groups) total = 0.5 * total + digest(values);
  return total;
}

inline double lists(const Vector& x) {
  std::list<double> first(x.begin(), x.end()), second{x[0] * x[1], 0.125};
  first.sort();
  first.splice(std::next(first.begin()), second, second.begin());
  first.reverse();
  first.remove_if([](double v) { return v > 1.3; });
  first.swap(second);
  std::forward_list<double> singly;
  for (const double v : second) singly.push_front(v * v);
  return digest(first) * digest(singly);
}

inline double queues(const Vector& x) {
  std::deque<double> window;
  for (int i = 0; i < 150; ++i) {
    i % 2 == 0 ? window.push_back(x[i % 6]) : window.push_front(0.5 * window.back() * x[i % 5]);
    if (i % 7 == 6) window.pop_back();
  }
  std::queue<double> queue(window);
  std::stack<double> stack;
  std::priority_queue<double> heap(x.begin(), x.end());
  for (; !heap.empty(); heap.pop(), queue.pop()) stack.push(heap.top() * queue.front());
  stack.pop();
  return stack.top() + window[100] * window.at(3);
}

inline double variants(const Vector& x) {
  using Cell = std::variant<int, double, Vector, std::string>;
  std::vector<Cell> cells{3, x[0], x, "text"};
  cells[1] = Vector{x[1] * std::get<double>(cells[1])};
  cells[2] = std::get<Vector>(cells[2])[2] * x[3];
  std::vector<std::variant<long, double, const double*>> plain{2L, x[4], &x[5]};
  std::swap(plain[1], plain[2]);
  plain.push_back(plain[2]);
  double total =
      *std::get<const double*>(plain[1]) * std::get<double>(plain[3]) * static_cast<double>(std::get<long>(plain[0]));
  for (const Cell& cell : cells)
    total += std::visit(
        [&]<class T>(const T& value) -> double {
          if constexpr (std::is_same_v<T, Vector>) return digest(value);
          else if constexpr (std::is_same_v<T, std::string>) return static_cast<double>(value.size());
          else return value * total;
        },
        cell);
  return total;
}

inline double anys(const Vector& x) {
  std::any small = x[0] * x[1], large = x;
  std::any copy = small;
  small.swap(large);
  std::any_cast<double&>(copy) *= x[2];
  return digest(std::any_cast<const Vector&>(small)) * std::any_cast<double>(large) + std::any_cast<double>(copy);
}

inline double valarrays(const Vector& x) {
  std::valarray<double> a(x.data(), x.size()), b(0.5, x.size());
  b += std::sin(a) * a + 2.0;
  b[std::slice(0, 3, 2)] = std::valarray<double>(a[std::slice(1, 3, 2)]);
  b[a > 1.0] = x[0];
  const std::valarray<double> shifted = b.cshift(2) * std::exp(a);
  return shifted.sum() * b.max();
}

inline double views(const Vector& x) {
  namespace v = std::views;
  const std::vector<Vector> rows{x, {x[0] * x[1]}};
  return digest(rows | v::join | v::filter([](double t) { return t > 0; }) |
                v::transform([&](double t) { return t * x[2]; })) +
         digest(x | v::reverse | v::drop(1) | v::take_while([](double t) { return t < 1.5; }));
}

inline double draws(const Vector& x) {
  std::mt19937 engine(5);
  std::normal_distribution<double> normal(x[0], x[1] * x[1]);
  double total = normal(engine) * normal(engine) + std::normal_distribution<double>(1, 2)(engine);
  total += std::uniform_real_distribution<double>(x[2], x[2] + 3 + x[3])(engine) *
           std::exponential_distribution<double>(2 + x[4])(engine);
  total +=
      std::gamma_distribution<double>(2.5, 2 + x[5])(engine) + std::lognormal_distribution<double>(x[0], 0.5)(engine);
  return total * std::poisson_distribution<int>(30)(engine);
}
