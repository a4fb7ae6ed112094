// Marked loops that cannot be run again.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | FileCheck %s
#include <shardgrad/shardgrad.h>

namespace sg = shardgrad;
using Vector = std::vector<double>;

double scaled(double x, SG_CONST const Vector& by);
SG_PULLBACK_OF(scaled) inline void pull(double, const Vector& by, const double& d, double& d_x) { d_x += d * by[0]; }

SG_DIFFERENTIABLE inline double rule_on_data(double x, SG_CONST const Vector& data, int steps) {
  SG_CHECKPOINT()
  // CHECK: checkpoints.hpp:[[@LINE+1]]:{{.*}} warning: the vjp function saves every step
  for (int step = 0; step < steps; ++step) x = scaled(x, data);
  // CHECK: note: {{.*}}copy it to a local variable before the loop
  return x;
}

SG_DIFFERENTIABLE inline double sharded_vectors(double x, int steps) {
  auto u = sg::map(sg::range(4), [&](std::size_t) { return Vector{x}; });
  SG_CHECKPOINT()
  // CHECK: checkpoints.hpp:[[@LINE+1]]:{{.*}} error: this loop cannot be run again
  for (int step = 0; step < steps; ++step) u = sg::map(u, [](const Vector& v) { return Vector{v[0] * v[0]}; });
  // CHECK: note: {{.*}}use numbers, std::array or plain structs
  return sg::sum(u)[0];
}
