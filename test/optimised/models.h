// Models whose generated code an optimising compiler has got wrong.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <vector>

/// Its second-order adjoint has loops that copy two arrays and clear them.
SG_DIFFERENTIABLE SG_WITH(hvp) inline double two_cleared(const std::vector<double>& w, int count) {
  return shardgrad::map_reduce(shardgrad::range(1), [&](std::size_t i) {
    std::array<double, 40> x{};
    for (int j = 0; j < 40; ++j) x[j] = w[j + i];
    std::vector<double> o(count, w[3]);
    auto t = x;
    for (int j = 0; j < count; ++j) {
      t[j] += 0.3 * o[j / 2];
      o[0] = 0.3 * x[0] * x[j];
      o[count - 1] = 0.3 * x[0];
    }
    double total = 0;
    for (int j = 0; j < count; ++j) total += o[j] * (j % 3 + 1) + t[j] * o[j];
    return total;
  });
}
