// These bodies, and those of the examples that offer a GPU, all get kernels.
// RUN: %shardgrad %s --cuda --report -o %t -- %include 2>&1 | FileCheck %s --implicit-check-not="stays on the host"
// RUN: not grep -wE 'cudaStreamDefault|CUDART_VERSION' %t/kernels.sg.cu
// RUN: %shardgrad %S/../../../examples/branches/model.h --cuda --report -o %t -- %include 2>&1 | FileCheck %s
// RUN: %shardgrad %S/../../../examples/nuts/model.h --cuda --report -o %t -- %include 2>&1 | FileCheck %s
// CHECK: runs on the GPU
#include <shardgrad/shardgrad.h>

#include <algorithm>
#include <cmath>
#include <vector>

SG_DIFFERENTIABLE inline double looks_up(const std::vector<double>& w, SG_CONST const std::vector<double>& knots,
                                         SG_CONST const shardgrad::Sharded<double>& y) {
  return shardgrad::map_reduce(y, [&](double x) {
    const double cudaStreamDefault = w[std::upper_bound(knots.begin(), knots.end(), x) - knots.begin()];
    const double CUDART_VERSION = w[std::lround(x)] * w[std::llrint(x)];
    return std::sin(cudaStreamDefault * CUDART_VERSION);
  });
}
