// Robust bundle adjustment: 300,000 observations of 20,000 points from 200 cameras, in no order.
// theta = camera[200][9] (rotation vector, translation, focal length, k1, k2), point[20,000][3].
// A tenth of the cameras take the small-angle branch; about a third of the residuals are outliers.
#pragma once
#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <vector>

#include "../noise.h"

namespace branchy {
namespace sg = shardgrad;

struct Observation {
  int camera, point;
  double u, v;
};

struct Data {
  sg::Sharded<Observation> observations;
  std::size_t cameras, points;
};

constexpr double huber_delta = 0.1, small_angle2 = 1e-12;

using Vec3 = std::array<double, 3>;

inline Vec3 vec3_at(const std::vector<double>& v, std::size_t i) { return {v[i], v[i + 1], v[i + 2]}; }

inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Rodrigues' formula.
inline Vec3 rotate(const Vec3& w, const Vec3& x) {
  const double angle2 = dot(w, w);
  const Vec3 wx = cross(w, x);
  if (angle2 < small_angle2) return {x[0] + wx[0], x[1] + wx[1], x[2] + wx[2]};

  const double angle = std::sqrt(angle2), c = std::cos(angle), s = std::sin(angle) / angle;
  const double along = dot(w, x) * (1 - c) / angle2;
  Vec3 out;
  for (std::size_t i = 0; i < 3; ++i) out[i] = c * x[i] + s * wx[i] + along * w[i];
  return out;
}

inline double huber(double r2) {
  if (r2 <= huber_delta * huber_delta) return 0.5 * r2;
  return huber_delta * (std::sqrt(r2) - 0.5 * huber_delta);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  return sg::map_reduce(data.observations, [&](const Observation& o) {
    const std::size_t camera = 9 * o.camera, point = 9 * data.cameras + 3 * o.point;
    Vec3 p = rotate(vec3_at(theta, camera), vec3_at(theta, point));
    for (std::size_t i = 0; i < 3; ++i) p[i] += theta[camera + 3 + i];

    const double x = p[0] / p[2], y = p[1] / p[2], r2 = x * x + y * y;
    const double gain = theta[camera + 6] * (1 + r2 * (theta[camera + 7] + r2 * theta[camera + 8]));
    const double du = gain * x - o.u, dv = gain * y - o.v;
    return huber(du * du + dv * dv);
  });
}

inline Data make_data(double scale = 1) {
  const std::size_t N = std::llround(300000 * scale), cameras = 200, points = 20000;
  return {sg::map(sg::range(N),
                  [&](std::size_t i) {
                    const int point = noise::index(2, i, points);
                    const double depth = 5 + noise::uniform(4, 3 * point + 2);
                    return Observation{noise::index(1, i, cameras), point,
                                       noise::uniform(4, 3 * point) / depth + 0.1 * noise::uniform(5, i),
                                       noise::uniform(4, 3 * point + 1) / depth + 0.1 * noise::uniform(6, i)};
                  }),
          cameras, points};
}

inline std::vector<double> make_theta(const Data& data) {
  std::vector<double> theta(9 * data.cameras + 3 * data.points);
  for (std::size_t c = 0; c < data.cameras; ++c) {
    for (std::size_t j = 0; j < 9; ++j)
      theta[9 * c + j] = (j < 3 && c % 10 == 0 ? 1e-8 : 0.2) * noise::uniform(3, 9 * c + j);
    theta[9 * c + 5] += 5; // depth
    theta[9 * c + 6] += 1; // focal length
  }
  for (std::size_t j = 0; j < 3 * data.points; ++j) theta[9 * data.cameras + j] = noise::uniform(4, j);
  return theta;
}

} // namespace branchy
