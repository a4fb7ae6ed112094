// RUN: %shardgrad %s -o %t --report -- %include 2>&1 | %expect %s

// RUN: %shardgrad %s -o %t --report --no-fuse --no-contract --no-batch -- %include 2>&1 \
// RUN:   | grep remark: | grep -v '|' | FileCheck %s --implicit-check-not={{fused,batched,product}}
// CHECK: keeps each element's intermediates
#include <shardgrad/shardgrad.h>

#include <cmath>

namespace sg = shardgrad;

SG_DIFFERENTIABLE inline double layer(const std::vector<double>& w, std::size_t units, SG_CONST const sg::Rows<double>& X) {
  return sg::map_reduce(X, [&](std::span<const double> x) { // remark: {fused} remark: {vectors of elements at a time}
    double y = 0;
    for (std::size_t u = 0; u < units; ++u) {
      double z = 0;
      for (std::size_t j = 0; j < x.size(); ++j) z += w[u * x.size() + j] * x[j]; // remark: {matrix product}
      y += std::tanh(z);
    }
    return y;
  });
}

inline double power(double x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }

SG_DIFFERENTIABLE inline double stages(const sg::Sharded<double>& xs, int n) {
  const auto squares = sg::map(xs, [](double x) { return x * x; }); // remark: {runs each element again}
  return sg::map_reduce(squares, [&](double x) {
    return power(x, n); // remark: {not batched: this call is recursive}
  });
}

SG_DIFFERENTIABLE inline double recurrence(double state, int steps) {
  for (int step = 0; step < steps; ++step) state = state * (1 - state); // remark: {saves 8 bytes a pass, for state}
  return state;
}
