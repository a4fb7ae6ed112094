// Programs whose meaning is easy to change without noticing.
#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sg = shardgrad;

// Names that the tool and the runtime use too.
#define N 3
#define worker 2
namespace model::prelude::intrinsic {
inline double stage(double x) { return worker * x; }
} // namespace model::prelude::intrinsic

namespace model {

using Vector = std::vector<double>;
inline double rate = 0;

inline double names(const Vector& x) {
  double recall = prelude::intrinsic::stage(x[0]), deallocate = x[1];
  rate = 0.5;
  SG_CHECKPOINT()
  for (int tape = 0; tape < N; ++tape) {
    recall = std::sin(recall) * rate + deallocate;
    rate *= 0.9;
  }
  return sg::map_reduce(sg::range(40), [&](std::size_t is_first_run) { return std::sin(recall * is_first_run); });
}

struct alignas(256) Page {
  double x[2];
};
int misalignment(const void* address, std::size_t alignment);

inline double aligned(const Vector& x) {
  int off = 0;
  SG_CHECKPOINT()
  for (int size = 1; size < 5; ++size) {
    const std::vector<Page> pages(size);
    const auto one = std::make_unique<Page>();
    const Page local{}, many[100]{};
    alignas(128) const float floats[3]{};
    off += misalignment(pages.data(), 256) + misalignment(one.get(), 256) + misalignment(&local, 256) +
           misalignment(many, 256) + misalignment(floats, 128);
  }
  std::vector<Page> active;
  while (active.size() < 9) active.push_back({{x[0], x[1]}});
  return active[8].x[1] * active[2].x[0] + off;
}

struct Field {
  sg::Sharded<double> values;
  sg::Sharded<Vector> pairs;
};

inline double starts_as_data(const Vector& x) {
  const auto data = sg::map(sg::range(5), [](std::size_t i) { return 0.1 * i; });
  Field field{sg::zeros_like(data), sg::map(data, [](double v) { return Vector{v, 1}; })};
  auto copied = sg::stop_gradient(data), zeroed = sg::zeros_like(sg::shard(Vector(5, x[0])));
  for (int step = 0; step < 2; ++step) {
    field.pairs = sg::map(sg::zip(field.pairs, field.values),
                          [&](const Vector& p, double v) { return Vector{p[1] * x[0], p[0] + v}; });
    field.values = sg::map(sg::zip(field.values, copied), [&](double v, double c) { return std::sin(v + c * x[1]); });
  }
  SG_CHECKPOINT(2)
  for (int step = 0; step < 4; ++step) {
    zeroed = sg::map(sg::zip(zeroed, copied), [&](double z, double c) { return std::cos(z * x[0] + c); });
    if (step % 2 == 1) copied = zeroed;
  }
  return sg::sum(field.pairs)[1] * sg::sum(field.values) + sg::sum(zeroed);
}

struct Counter {
  double count = 0;
  double next() { return ++count; }
};

struct Pair {
  double a, b;
  Pair(double a, double b) : a(a), b(b) {}
  Pair operator-(const Pair& other) const { return {a - other.a, b - other.b}; }
};

inline double front_times(Vector values, std::size_t n) { return values[0] * static_cast<double>(n); }
inline double times_count(double k, Counter c) { return k * c.count; }

inline double argument_order(const Vector& x) {
  Counter c;
  Vector moved = x;
  const double late =
      front_times(std::move(moved), moved.size()) * times_count(c.next(), c); // NOLINT(bugprone-use-after-move)
  const double negated = -(x[0] * c.next()) + x[1] * c.next();
  const Pair parentheses(c.next() * x[0], c.next()), braces{c.next() * x[1], c.next()};
  const Pair difference = Pair(c.next(), x[0]) - Pair(c.next(), x[1]);
  return std::atan2(c.next() * x[0], c.next()) + parentheses.a * braces.a * difference.a + late + negated;
}

struct Triple {
  double a, b, c;
};

inline double partial_objects(const Vector& x, std::size_t bytes) {
  Triple from[3] = {{x[0], x[1], 2}, {x[1] * x[1], x[0], 3}, {1, 2, 3}}, to[2] = {{1, 1, 1}, {1, 1, 1}};
  std::memcpy(to, from, bytes);
  std::memmove(from + 1, from, bytes);
  std::memset(from, 0, bytes / 4);
  return to[0].b * to[1].a * to[1].b + from[0].a + from[0].b * from[1].a + from[2].a * from[2].b;
}

inline double capacity(const Vector& x) {
  Vector grown;
  for (std::size_t k = 0; k < 5 * x.size() + 1; ++k) grown.push_back(x[0]);
  return grown[3] * static_cast<double>(grown.capacity());
}

inline double openmp(const Vector& x) {
  double scratch = x[0], total = x[1], product = 2, bins[3] = {};
  int i = 7;
#pragma omp parallel for private(scratch) reduction(+ : total) reduction(* : product) schedule(static) num_threads(2)
  for (i = 0; i < 6; ++i) {
    scratch = std::sin(x[i % 2] * i);
    total += scratch * scratch;
    product *= 1 + scratch / 4;
#pragma omp atomic
    bins[i % 2] += scratch;
#pragma omp critical
    bins[2] += 1;
  }
  return total * scratch + product * i + bins[0] * bins[1] * bins[2];
}

inline int rule_calls = 0;
inline Vector counted(double x) { return {x * ++rule_calls}; }
SG_PULLBACK_OF(counted) inline void counted_pullback(double, const Vector& d_result, double& d_x) {
  d_x += d_result[0];
}

SG_DIFFERENTIABLE inline double rule_with_effects(double x) {
  double total = 0;
  SG_CHECKPOINT(2)
  for (int step = 0; step < 5; ++step) total += std::pow(counted(x)[0], 2);
  return total;
}

struct Link {
  virtual ~Link() = default;
  virtual double value(double x) const = 0;
  virtual double slope(double x) const = 0;
};

struct Power : Link {
  double exponent;
  explicit Power(double exponent) : exponent(exponent) {}
  double value(double x) const override { return std::pow(x, exponent); }
  double slope(double x) const override { return exponent * std::pow(x, exponent - 1); }
};

inline double apply(SG_CONST const Link& link, double x, std::string_view sign) {
  return sign[0] == '+' ? link.value(x) : -link.value(x);
}
SG_PULLBACK_OF(apply)
inline void apply_pullback(const Link& link, double x, std::string_view sign, const double& d_result, double& d_x) {
  d_x += d_result * (sign[0] == '+' ? link.slope(x) : -link.slope(x));
}

SG_DIFFERENTIABLE inline double linked(double x, SG_CONST const Link& link) {
  std::string sign(30, '+');
  const double local = apply(Power(2), x, sign);
  sign[0] = '-';
  return apply(link, x, "+") + local;
}

inline double scaled(double x, SG_CONST const double* by) { return x * *by; }
SG_PULLBACK_OF(scaled) inline void scaled_pullback(double, const double* by, const double& d_result, double& d_x) {
  d_x += d_result * *by;
}

inline Vector latest;
SG_DIFFERENTIABLE SG_WITH(jvp) inline double logged(std::span<const double> x, SG_CONST Vector& log) {
  log[0] = 5;
  return x[0] * x[0];
}
SG_DIFFERENTIABLE inline double published(const Vector& x, Vector own) {
  latest.assign(2, 5);
  own[0] *= 2;
  return x[0] * own[0];
}

SG_DIFFERENTIABLE inline double through_pointers(double x, SG_CONST const double* x_kept) {
  const double local[] = {5};
  return scaled(scaled(x, x_kept), local);
}

inline double any_case(const Vector& x, int which) {
  switch (which) {
  case 0: return names(x);
  case 1: return aligned(x);
  case 2: return starts_as_data(x);
  case 3: return argument_order(x);
  case 4: return capacity(x);
  case 5: return openmp(x);
  default: return partial_objects(x, static_cast<std::size_t>(which));
  }
}

SG_DIFFERENTIABLE inline double entry(const Vector& x, int which) { return any_case(x, which); }

} // namespace model
