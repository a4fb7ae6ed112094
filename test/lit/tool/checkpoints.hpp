// Marked loops that cannot be run again.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | FileCheck %s
#include <shardgrad/shardgrad.h>

#include <variant>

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

class Cell {
public:
  explicit Cell(double x = 0) : values{x} {}

private:
  Vector values;
};

SG_DIFFERENTIABLE inline double shards_of_a_class(double x, int steps) {
  sg::Sharded<Cell> u;
  SG_CHECKPOINT()
  // CHECK: checkpoints.hpp:[[@LINE+1]]:{{.*}} error: this loop cannot be run again
  for (int step = 0; step < steps; ++step) u = sg::map(sg::range(4), [&](std::size_t) { return Cell(x); });
  // CHECK: note: {{.*}}containers and plain structs
  return x * static_cast<double>(u.size());
}

SG_DIFFERENTIABLE inline double real_or_pointer(double x, int steps) {
  std::variant<double, const double*> state = x;
  SG_CHECKPOINT()
  for (int step = 0; step < steps; ++step)
    // CHECK: error: a checkpoint cannot restore memory that holds a real at one time and a pointer at another
    if (state.index() == 0) x *= std::get<0>(state), state = &x;
    else state = *std::get<1>(state) * 2;
  return x;
}

SG_DIFFERENTIABLE inline double returned_state(double x, std::size_t cells) {
  const auto fields = sg::map(sg::range(5), [&](std::size_t) {
    Vector u(cells, x);
    SG_CHECKPOINT()
    // CHECK-DAG: checkpoints.hpp:[[@LINE+1]]:{{.*}} error: memory that this loop's checkpoints hold becomes a body's result
    for (std::size_t step = 0; step < 9; ++step) u[step % cells] *= u[0];
    return u;
  });
  return sg::map_reduce(fields, [](const Vector& u) { return u[0]; });
}

SG_DIFFERENTIABLE inline sg::Rows<double> changed_result(double x, int steps) {
  return sg::make_rows<double>(5, 2, [&](std::size_t, std::span<double> out) {
    SG_CHECKPOINT()
    // CHECK-DAG: checkpoints.hpp:[[@LINE+1]]:{{.*}} warning: every step of this loop is saved, because it works on the result
    for (int step = 0; step < steps; ++step) out[step % 2] += x * out[0] + 1;
  });
}
