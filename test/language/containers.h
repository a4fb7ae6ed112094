// Standard containers and owners of memory.
#pragma once

#include "common.h"

#include <memory>
#include <optional>
#include <string>

inline Vector vector_growth(const Vector& x) {
  Vector v;
  v.reserve(2);
  v.emplace_back(x[0]) *= x[1];
  for (int i = 0; i < 4; ++i) v.push_back(v[i]);
  v.at(2) *= x[2];
  v.resize(7, x[3]);
  v.pop_back();
  v.resize(v.size() + 1);
  v.shrink_to_fit();
  v.front() += v.back() + x[4];
  return v;
}

/// Room for these is made in front of the loops, where the passes are counted.
inline Vector appending_loops(const Vector& x) {
  std::vector<Vector> rows;
  Vector grid, some{x[0]};
  some.reserve(3);
  for (std::size_t i = 0; i + 2 < x.size(); ++i) {
    rows.emplace_back(i + 1, x[i]);
    some.push_back(some[i] * x[i]);
    for (std::size_t j = 0; j + 3 < x.size(); ++j) grid.push_back(rows[i].back() * (grid.empty() ? x[j] : grid[j / 2]));
  }
  for (std::size_t i = x.size(); i < 2; ++i) some.push_back(0);
  for (const double each : some) grid.push_back(each);
  return grid;
}

inline Vector vector_insertion(const Vector& x) {
  Vector v{x[0], x[1]};
  v.insert(v.begin(), v[1]);
  v.insert(v.begin() + 1, 2, x[2] * v[0]);
  v.insert(v.end() - 1, x.begin() + 3, x.end());
  v.emplace(v.begin() + 2, x[4] * x[5]);
  v.erase(v.begin() + 3);
  v.erase(v.begin() + 4, v.begin() + 6);
  std::erase_if(v, [](double each) { return each < -1; });
  return v;
}

inline Vector vector_assignment(const Vector& x) {
  Vector a(2, x[0]), b(x.rbegin(), x.rend()), c;
  c = b;
  b = a;
  a.assign(3, x[1] * b[0]);
  b.assign(c.begin() + 1, c.end());
  c = {a[0], b[1]};
  a.swap(c);
  Vector taken = std::move(b);
  b = std::move(c);
  c.clear();
  c.assign({x[2], a[1]});
  return {digest(a), digest(b), digest(c), digest(taken), a == b || a < c ? x[0] : x[1]};
}

inline Vector nested_vectors(const Vector& x) {
  std::vector<Vector> rows(2, Vector(2, x[0]));
  rows.push_back(x);
  rows.emplace_back(3, x[1] * x[2]);
  rows[0].push_back(rows[2][4]);
  rows.erase(rows.begin() + 1);
  rows.insert(rows.begin(), rows.back());
  std::swap(rows[0], rows[1]);
  rows.resize(5);
  rows[4] = rows[2];
  Vector result;
  for (const Vector& row : rows) result.push_back(digest(row));
  return result;
}

inline Vector vectors_of_other_elements(const Vector& x) {
  struct Named {
    std::string name;
    double value;
  };
  std::vector<Named> named;
  std::vector<bool> positive(x.size());
  std::vector<const double*> chosen;
  for (std::size_t i = 0; i < x.size(); ++i) {
    named.push_back({"a name too long to be stored inline " + std::to_string(i), x[i] * x[0]});
    positive[i] = x[i] > 0;
    if (positive[i]) chosen.push_back(&x[i]);
  }
  return {named[1].value * named[1].name.size(), named[5].value, *chosen.front() * *chosen.back()};
}

inline Vector fixed_arrays(const Vector& x) {
  std::array<std::array<double, 2>, 2> square{{{x[0], x[1]}, {x[2], x[3]}}};
  std::array<double, 2> row;
  row.fill(x[4]);
  row.swap(square[1]);
  double grid[2][3] = {{x[0]}, {x[1], x[5]}};
  double(*last)[3] = grid + 1;
  (*last)[2] = std::get<1>(row) * square.at(1).back();
  const auto [first, second] = std::to_array({x[0] * x[1], x[2]});
  return {digest(grid[0]), digest(grid[1]), first * second, digest(std::span<double, 2>(square[0]))};
}

inline std::optional<double> root_of(double v) { return v > 0 ? std::optional(std::sqrt(v)) : std::nullopt; }

inline Vector optionals(const Vector& x) {
  std::optional<double> best, other = x[2];
  for (const double v : x)
    if (const auto root = root_of(v); root && (!best || *root > best)) best = root;
  best.swap(other);
  std::optional<Vector> cache;
  cache.emplace(2, x[3]).push_back(other.value());
  const double cached = digest(*cache);
  cache.reset();
  return {*best, cached, root_of(x[1]).value_or(x[0]), cache.has_value() ? x[0] : x[4]};
}

struct Link {
  double value;
  std::unique_ptr<Link> next;
};

inline Vector unique_pointers(const Vector& x) {
  std::unique_ptr<Link> head;
  for (const double v : x) head = std::make_unique<Link>(Link{head ? v * head->value : v, std::move(head)});
  auto buffer = std::make_unique<double[]>(3);
  int count = 0;
  for (const Link* link = head.get(); link; link = link->next.get()) buffer[count++ % 3] += link->value;
  std::unique_ptr<double> single(new double(x[0])); // NOLINT(modernize-make-unique): this form is the test
  single = std::make_unique<double>(*single * x[1]);
  const double* released = single.release();
  const double value = *released;
  delete released;
  return {buffer[0], buffer[1], buffer[2], value};
}
