#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <span>
#include <vector>

namespace sg = shardgrad;

/// The logistic loss summed over the rows, plus half the squared weights. Labels are -1 or 1.
SG_DIFFERENTIABLE SG_WITH(hessian) inline double loss(const std::vector<double>& w, double b,
                                                      SG_CONST const sg::Rows<double>& X,
                                                      SG_CONST const sg::Sharded<double>& y) {
  double penalty = 0;
  for (std::size_t j = 0; j < w.size(); ++j) penalty += 0.5 * w[j] * w[j];

  return penalty + sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double label) {
           double z = b;
           for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
           // log(1 + exp(-margin)), in a form that cannot overflow.
           const double margin = label * z;
           const double size = margin < 0 ? -margin : margin;
           return std::log1p(std::exp(-size)) + 0.5 * (size - margin);
         });
}
