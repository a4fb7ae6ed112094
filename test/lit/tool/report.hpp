// RUN: %shardgrad %s -o %t --report -- %include 2>&1 | %expect %s

// RUN: %shardgrad %s -o %t --report --no-fuse --no-contract --no-batch -- %include 2>&1 \
// RUN:   | grep remark: | grep -v '|' | FileCheck %s --implicit-check-not={{fused,batched,product}}
// CHECK: keeps each element's intermediates
#include <shardgrad/shardgrad.h>

#include <cmath>
#include <cstdio>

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

SG_DIFFERENTIABLE inline double appended(const std::vector<double>& w, int units, SG_CONST const sg::Rows<double>& X) {
  const int width = static_cast<int>(X.cols());
  return sg::map_reduce(X, [&](std::span<const double> x) { // remark: {vectors of elements at a time}
    std::vector<double> hidden;
    for (int u = 0; u < units; ++u) {
      double z = 0;
      for (int j = 0; j < width; ++j) z += w[u * width + j] * x[j]; // remark: {matrix product}
      hidden.push_back(z);
    }
    return hidden.front() * hidden.back();
  });
}

SG_DIFFERENTIABLE inline double bins(const std::vector<double>& w, SG_CONST const sg::Sharded<int>& keys) {
  const auto add = [&](std::vector<double>& total, int key) { total[key % 2] += w[key]; };
  return sg::accumulate(keys, std::vector<double>(2), add)[0]; // remark: {vectors of elements} remark: {is huge}
}

inline double power(double x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }

SG_DIFFERENTIABLE inline double stages(const sg::Sharded<double>& xs, int n) {
  const auto squares = sg::map(xs, [](double x) { return x * x; }); // remark: {runs each element again}
  return sg::map_reduce(squares, [&](double x) {
    std::puts("next"); // remark: {not batched: this call may have effects}
    return power(x, n);
  });
}

SG_DIFFERENTIABLE inline double recurrence(double state, int steps) {
  for (int step = 0; step < steps; ++step) state = state * (1 - state); // remark: {saves 8 bytes an iteration, for state}
  return state;
}

double unseen(double x);
SG_PULLBACK_OF(unseen) inline void pull(double, const double& d, double& d_x) { d_x += d; }
inline int status;

SG_DIFFERENTIABLE inline double with_rules(double w) {
  const auto once = [&](std::size_t i) { return unseen(w * i); }; // remark: {one element of a tile at a time}
  const auto twice = [&](std::size_t i) { return unseen(unseen(w * i)); }; // remark: {not batched: this function may}
  const auto watched = [&](std::size_t i) { return unseen(w * i) * status; }; // remark: {not batched: this function may}
  const double first = sg::map_reduce(sg::range(99), once); // remark: {vectors of elements at a time}
  return first + sg::map_reduce(sg::range(99), twice) + sg::map_reduce(sg::range(99), watched);
}
