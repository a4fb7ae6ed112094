// kernels/branchy.h, written with Eigen's fixed-size types.
#pragma once
#include "../kernels/branchy.h"

#include <Eigen/Dense>

namespace eigen_branchy {
namespace sg = shardgrad;
using branchy::Data, branchy::make_data, branchy::make_theta;

inline Eigen::Vector3d rotate(const Eigen::Vector3d& w, const Eigen::Vector3d& x) {
  if (w.squaredNorm() < branchy::small_angle2) return x + w.cross(x);
  const double angle = w.norm();
  return Eigen::AngleAxisd(angle, w / angle) * x;
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  return sg::map_reduce(data.observations, [&](const branchy::Observation& o) {
    const Eigen::Map<const Eigen::Matrix<double, 9, 1>> camera(&theta[9UL * o.camera]);
    const Eigen::Map<const Eigen::Vector3d> point(&theta[9 * data.cameras + 3UL * o.point]);
    const Eigen::Vector3d moved = rotate(camera.head<3>(), point) + camera.segment<3>(3);
    const Eigen::Vector2d p = moved.hnormalized();
    const double r2 = p.squaredNorm(), gain = camera[6] * (1 + r2 * (camera[7] + r2 * camera[8]));
    return branchy::huber((gain * p - Eigen::Vector2d(o.u, o.v)).squaredNorm());
  });
}

} // namespace eigen_branchy
