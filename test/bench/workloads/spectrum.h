// A Poisson fit of 20 pseudo-Voigt peaks on a cubic background to a spectrum of 100,000 channels.
#pragma once

#include "../draws.h"

#include <numbers>

namespace spectrum {

struct Peak {
  double height, centre, width, mixing;
};

struct Parameters {
  std::vector<Peak> peaks;
  std::vector<double> background;
};

struct Data {
  sg::Sharded<double> energy;
  sg::Sharded<int> counts;
};

inline double pseudo_voigt(const Peak& peak, double energy) {
  const double u = (energy - peak.centre) / peak.width;
  const double gaussian = std::exp(-std::numbers::ln2 * u * u);
  const double lorentzian = 1 / (1 + u * u);
  return peak.height * (peak.mixing * lorentzian + (1 - peak.mixing) * gaussian);
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  return sg::map_reduce(sg::zip(data.energy, data.counts), [&](double energy, int count) {
    double expected = 0;
    for (double coefficient : p.background) expected = expected * energy + coefficient;
    for (const Peak& peak : p.peaks) expected += pseudo_voigt(peak, energy);
    return expected - count * std::log(expected);
  });
}

inline Data make_data(int scale) {
  const auto channels = sg::range(100'000 * scale);
  return {sg::map(channels, [=](std::size_t i) { return 1e-5 * i / scale; }),
          sg::map(channels, [](std::size_t i) { return static_cast<int>(sg::Rng(1, i)() % 40); })};
}

inline Parameters make_theta(const Data&) {
  Parameters p{{}, uniform_vector(2, 4, 1, 3)};
  sg::Rng rng(3);
  for (int k = 0; k < 20; ++k)
    p.peaks.push_back({uniform(rng, 2, 10), uniform(rng, 0, 1), uniform(rng, 0.04, 0.1), uniform(rng, 0.2, 0.8)});
  return p;
}

} // namespace spectrum
