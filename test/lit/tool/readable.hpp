// Generated code uses the user's types, members and names. ../readable.cpp checks its gradient.
// RUN: rm -rf %t && %shardgrad %s -o %t/plain -O0 --report -- %include 2> %t.report
// RUN: FileCheck %s --check-prefixes=CHECK,PLAIN < %t/plain/readable.sg.cpp
// RUN: not grep -E 'std::byte|Lanes|contract\(|INDEPENDENT|push_array|fused' %t/plain/readable.sg.cpp
// RUN: not grep -E 'fused with|batched|product' %t.report
//
// RUN: %shardgrad %s -o %t/fast -- %include
// RUN: FileCheck %s --implicit-check-not=std::byte < %t/fast/readable.sg.cpp
// RUN: %cxx %include -fsyntax-only %t/fast/readable.sg.cpp
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <vector>

struct Layer {
  std::vector<double> weights;
  double bias;
};

struct Model {
  Layer layer;
  std::array<double, 3> scales;
};

struct Named {
  int id;
};

struct Site : Named {
  double grid[2][2];
  const double depth;
  long long visits;

  explicit Site(double level) : Named{1}, grid{{1, 2}, {3, 4}}, depth(0.5), visits(2), level_(level) {}
  double level() const { return level_; }

private:
  double level_;
};

// Generated code has helpers of these names, which must not find the user's.
template <class T> T load(const Site*) = delete;
template <class T> T* offset_by(const Site*, int) = delete;
template <class T> T* as(const Site*) = delete;

// CHECK-LABEL: void score_forward({{.*}} Tape& tape
// CHECK-SAME: ::Model& model, std::vector<::Site>& sites, ::shardgrad::Sharded<double>& xs, ::Model& d_model)
SG_DIFFERENTIABLE inline double score(const Model& model, SG_CONST const std::vector<Site>& sites,
                                      SG_CONST const shardgrad::Sharded<double>& xs) {
  // CHECK-DAG: model.layer.weights.data();
  // CHECK-DAG: d_model.layer.weights.data();
  // CHECK-DAG: model.layer.weights.size()
  // CHECK-DAG: double state = model.layer.bias;
  // PLAIN: for (std::size_t j = 0;
  // PLAIN: state = std::exp(
  // PLAIN: tape.push(neg_state, state);
  double state = model.layer.bias;
  for (std::size_t j = 0; j < model.layer.weights.size(); ++j) state = std::exp(-state * model.layer.weights[j]);

  // CHECK-DAG: sites.size()
  // CHECK-DAG: site->id
  // CHECK-DAG: site->depth
  // CHECK-DAG: &site->visits
  // CHECK-DAG: (&site->grid[0][0])
  // CHECK-DAG: model.scales.data()[
  // CHECK-DAG: offset_by<double>(site, 56)
  // CHECK-DAG: total +=
  double total = 0;
  for (const Site& site : sites)
    total += model.scales[site.id] * site.grid[site.id][site.id] * site.depth * site.level() * double(site.visits);

  // CHECK: run_stage(
  // PLAIN: for (std::size_t j = model_layer_weights_size; j-- > 0;)
  // PLAIN: tape.pop(neg_state, state);
  // PLAIN: d_state
  return total + shardgrad::map_reduce(xs, [&](double x) { return std::sin(state * x); });
}

// The generated wrappers use these names too.
SG_DIFFERENTIABLE inline double clash(double clash_gradient, double clash_grad_into) { return clash_gradient * clash_grad_into; }

// Joined, these names are a macro and a keyword. The qualified name of the inner type finds the outer one.
struct Twice {
  double first;
};
namespace {
struct Twice {
  double PI, cast;
};
using Inner = Twice;
} // namespace
struct Constants {
  double PI, cast;
};
SG_DIFFERENTIABLE inline double joined(const Constants& M, const Constants& dynamic, SG_CONST const volatile int& n) {
  std::vector<Inner> items(n);
  for (Inner& item : items) item.PI = M.PI * M.PI * dynamic.cast * dynamic.cast;
  return items[0].PI;
}
