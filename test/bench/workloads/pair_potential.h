// The Lennard-Jones energy of a periodic crystal of 27,000 atoms, from neighbour lists. Its gradient gives the forces.
#pragma once

#include "../draws.h"

namespace pair_potential {

struct Vec3 {
  double x, y, z;
};

struct Parameters {
  std::vector<Vec3> positions;
  double epsilon, sigma;
};

struct Data {
  sg::Rows<int> neighbours;
  Vec3 box;
  double cutoff;
};

inline double nearest_image(double distance, double length) {
  return distance - length * std::round(distance / length);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const Vec3 box = data.box;
  const double cutoff = data.cutoff;
  const auto atoms = sg::zip(sg::range(p.positions.size()), data.neighbours);
  return sg::map_reduce(atoms, [&](std::size_t i, std::span<const int> neighbours) {
    double energy = 0;
    for (int j : neighbours) {
      const double dx = nearest_image(p.positions[i].x - p.positions[j].x, box.x);
      const double dy = nearest_image(p.positions[i].y - p.positions[j].y, box.y);
      const double dz = nearest_image(p.positions[i].z - p.positions[j].z, box.z);
      const double r2 = dx * dx + dy * dy + dz * dz;
      if (r2 > cutoff * cutoff) continue;
      const double s2 = p.sigma * p.sigma / r2;
      const double s6 = s2 * s2 * s2;
      const double taper = 1 - r2 / (cutoff * cutoff);
      energy += 4 * p.epsilon * (s6 * s6 - s6) * taper * taper;
    }
    return 0.5 * energy;
  });
}

constexpr int side = 30;
constexpr double spacing = 1.1;

inline Data make_data(int scale) {
  const int height = side * scale;
  const auto fill = [=](std::size_t atom, std::span<int> row) {
    const int i = static_cast<int>(atom), x = i % side, y = i / side % side, z = i / side / side;
    std::size_t count = 0;
    for (int c = -2; c <= 2; ++c)
      for (int b = -2; b <= 2; ++b)
        for (int a = -2; a <= 2; ++a)
          if (const int r2 = a * a + b * b + c * c; r2 > 0 && r2 <= 6)
            row[count++] = (x + a + side) % side + side * ((y + b + side) % side + side * ((z + c + height) % height));
  };
  return {sg::make_rows<int>(side * side * height, 80, fill), {side * spacing, side * spacing, height * spacing}, 2.5};
}

inline Parameters make_theta(const Data& data) {
  Parameters p{{}, 1, 1};
  sg::Rng rng(1);
  const auto near = [&](std::size_t site) { return spacing * site + uniform(rng, -0.05, 0.05); };
  for (std::size_t i = 0; i < data.neighbours.size(); ++i)
    p.positions.push_back({near(i % side), near(i / side % side), near(i / side / side)});
  return p;
}

} // namespace pair_potential
