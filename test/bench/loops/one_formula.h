// A Lennard-Jones energy at one distance, for the fixed cost of a call.
#pragma once

#include "../draws.h"

namespace one_formula {

using Vector = std::vector<double>;

struct Data {
  double distance;
};

SG_DIFFERENTIABLE inline double objective(const Vector& p, SG_CONST const Data& data) {
  const double ratio = p[0] / data.distance, sixth = ratio * ratio * ratio * ratio * ratio * ratio;
  return 4 * p[1] * sixth * (sixth - 1) / std::sqrt(1 + p[0]);
}

inline Data make_data(int /*scale*/) { return {1.2}; }
inline Vector make_theta(const Data& /*data*/) { return {1.0, 0.7}; }

} // namespace one_formula
