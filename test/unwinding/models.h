// Each case holds something when it throws, which it does if `fails` is set.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace sg = shardgrad;

namespace model {

using Vector = std::vector<double>;

void fill_natively(std::vector<int>& numbers);
void check_natively(bool fails);
void adopt_natively(int* memory);
Vector make_natively();

inline int open_scopes = 0;
inline bool pullback_fails = false;
inline std::vector<std::vector<int>> cache;

inline void check(bool fails) {
  if (fails) throw std::domain_error("rejected");
}

inline Vector squares(const Vector& x) {
  Vector kept;
  for (const double v : x)
    if (v > 0) kept.push_back(v * v);
  return kept;
}

inline std::string long_text() { return std::string(100, 'x'); }

inline double grown(const Vector& x, bool fails) {
  std::vector<Vector> nested;
  for (std::size_t k = 0; k < 10 * x.size(); ++k)
    if (x[k % x.size()] > 0) nested.push_back(squares(x));
  const auto owner = std::make_unique<Vector>(squares(x));
  std::optional<Vector> maybe = squares(x);
  const Vector made = make_natively();
  check_natively(fails);
  return nested[3][1] * (*owner)[0] + (*maybe)[2] * made[0];
}

inline double recurse(const Vector& x, int depth, bool fails) {
  const Vector own = squares(x);
  if (depth == 0) return check(fails), own[0];
  return own[1] * recurse(x, depth - 1, fails) + recurse(own, 0, false);
}

inline double shared_with_native_code(const Vector& x, bool fails) {
  std::vector<int> direct(x.size());
  std::vector<std::vector<int>> rows(x.size(), direct);
  std::vector<int> moved_later(x.size());
  fill_natively(direct);
  fill_natively(rows[1]);
  adopt_natively(new int(3));
  cache.assign(1, direct);
  check(fails);
  std::vector<int> destination = std::move(moved_later);
  fill_natively(destination);
  return x[0] * direct.back() + x[1] * rows[1].back() + destination.back();
}

struct Validated {
  Vector values;
  std::string label = long_text();
  Validated(const Vector& x, bool fails) : values(squares(x)) { check(fails); }
};

struct Labelled {
  std::string label;
  double value;
};

inline double checked(double x, bool fails) { return check(fails), x; }

inline int fuse = 0;
inline std::string fused_text() { return check(--fuse == 0), long_text(); }

struct Fused {
  std::string label = fused_text();
};

struct Checking {
  std::string label = long_text();
  bool fails;
  ~Checking() noexcept(false) { check(fails); }
};

inline double half_made(const Vector& x, int where) {
  fuse = where - 6;
  const Fused array[2];
  const std::unique_ptr<Fused[]> many(new Fused[2]);
  const auto closure = [first = fused_text(), second = fused_text()] { return first.size() + second.size(); };
  const Checking checking{.fails = where == 13};
  const Validated member(x, where == 1);
  const Labelled aggregate{long_text(), checked(x[0], where == 2)};
  const auto on_heap = std::make_unique<Validated>(x, where == 3);
  std::vector<Validated> elements;
  for (int k = 0; k < 5; ++k) elements.emplace_back(x, where == 4 && k == 4);
  const double conditional = x[0] > 0 ? Validated(x, false).values[1] * checked(x[1], where == 5) : 0;
  const std::string texts[] = {long_text(), (check(where == 6), long_text())};
  return member.values[0] * aggregate.value + on_heap->values[2] + elements[4].values[1] + conditional +
         static_cast<double>(texts[1].size() + closure());
}

struct Scope {
  Vector buffer;
  explicit Scope(const Vector& x) : buffer(squares(x)) { ++open_scopes; }
  Scope(const Scope&) = delete;
  ~Scope() { --open_scopes; }
};

inline double users_destructors(const Vector& x, bool fails) {
  struct Local {
    Local() { ++open_scopes; }
    Local(const Local&) = delete;
    ~Local() { --open_scopes; }
  };
  const Local local;
  const Scope direct(x);
  std::vector<std::unique_ptr<Scope>> owned;
  for (std::size_t k = 0; k < x.size(); ++k) owned.push_back(std::make_unique<Scope>(x));
  check(fails);
  return direct.buffer[0] * owned[1]->buffer[2];
}

struct Prefilled {
  Vector values = Vector(3);
};

inline double in_bodies(const Vector& x, int where) {
  const auto rows = sg::map(sg::range(300), [&](std::size_t i) {
    Vector row(5, x[i % 3]);
    check(where == 1 && i == 290);
    return row;
  });
  const auto filled = sg::map(sg::range(7), [&](std::size_t i) {
    Prefilled result{squares(x)};
    check(where == 2 && i == 5);
    return result;
  });
  const auto tasks = sg::pmap(5, [&](std::size_t task) {
    const Vector outer = squares(x);
    const auto inner = sg::map(sg::range(3), [&](std::size_t) { return squares(outer); });
    check(where == 3 && task == 3);
    return Vector{sg::map_reduce(inner, [](const Vector& v) { return v[1]; })};
  });
  const auto [left, right] = sg::parallel([&] { return squares(x); },
                                          [&] {
                                            Vector result = squares(x);
                                            check(where == 4);
                                            return result;
                                          });
  return sg::map_reduce(rows, [](const Vector& row) { return row[0] * row[4]; }) +
         sg::map_reduce(filled, [](const Prefilled& each) { return each.values[1]; }) + tasks[2][0] +
         left[0] * right[1];
}

inline double history(const Vector& x, bool fails) {
  std::vector<sg::Sharded<double>> states{sg::shard(x)};
  for (std::size_t k = 0; k < x.size(); ++k)
    states.push_back(sg::map(states.back(), [&](double v) { return std::sin(v * x[0]); }));
  const std::optional<sg::Sharded<double>> last = states.back();
  check(fails);
  return sg::sum(*last);
}

inline double fragile(double x) { return x; }
SG_PULLBACK_OF(fragile) inline void fragile_pullback(double, const double& d_result, double& d_x) {
  check(pullback_fails);
  d_x += d_result;
}
SG_PUSHFORWARD_OF(fragile) inline double fragile_pushforward(double, const double& d_x) { return d_x; }

inline double checkpointed(const Vector& x, bool fails) {
  Scope scope(x);
  auto field = sg::shard(x);
  SG_CHECKPOINT(2)
  for (int step = 0; step < 6; ++step) {
    Vector next = squares(scope.buffer);
    next[0] = fragile(std::cos(next[1]));
    field = sg::map(field, [&](double v) { return std::sin(v + next[0]); });
    check(fails && step == 4);
    for (double& v : next) v = 1 + std::sin(v);
    scope.buffer = std::move(next);
  }
  return scope.buffer[0] * sg::sum(field);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double serial(const Vector& x, int which, int where) {
  switch (which) {
  case 0: return grown(x, where > 0);
  case 1: return recurse(x, 3, where > 0);
  case 2: return shared_with_native_code(x, where > 0);
  case 3: return half_made(x, where);
  default: return users_destructors(x, where > 0);
  }
}

SG_DIFFERENTIABLE SG_WITH(jvp) inline double distributed(const Vector& x, int which, int where) {
  switch (which) {
  case 0: return in_bodies(x, where);
  case 1: return history(x, where > 0);
  default: return checkpointed(x, where > 0);
  }
}

} // namespace model
