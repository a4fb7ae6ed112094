#pragma once

#include <shardgrad/shardgrad.h>

#include <cmath>
#include <stdexcept>

namespace sg = shardgrad;

/// The logistic loss summed over the rows, plus half the squared weights. Labels are 0 or 1.
SG_DIFFERENTIABLE inline double loss(std::span<const double> w, double b, SG_CONST const sg::Rows<double>& X,
                                     SG_CONST const sg::Sharded<double>& y) {
  if (w.size() != X.cols()) throw std::invalid_argument("w must have a weight for each column of X");
  double squares = 0;
  for (const double weight : w) squares += weight * weight;

  return 0.5 * squares + sg::map_reduce(sg::zip(X, y), [&](std::span<const double> x, double label) {
           double z = b;
           for (std::size_t j = 0; j < x.size(); ++j) z += w[j] * x[j];
           // log(1 + exp(z)), in a form that cannot overflow.
           const double size = z < 0 ? -z : z;
           return std::log1p(std::exp(-size)) + 0.5 * (size + z) - label * z;
         });
}
