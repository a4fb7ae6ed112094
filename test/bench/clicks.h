// A logistic model of 100,000 clicks, each with 10 to 30 hashed features out of sixteen million.
#pragma once

#include "draws.h"

namespace clicks {

constexpr std::size_t feature_count = std::size_t{1} << 24;

struct Impression {
  std::vector<int> features;
  double label;
};

struct Parameters {
  std::vector<double> weights;
};

struct Data {
  sg::Sharded<Impression> impressions;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  return sg::map_reduce(data.impressions, [&](const Impression& shown) {
    double score = 0;
    for (int feature : shown.features) score += p.weights[feature];
    return std::log1p(std::exp(-shown.label * score));
  });
}

inline Data make_data(int scale) {
  return {sg::map(sg::range(100'000 * scale), [](std::size_t i) {
    sg::Rng rng(1, i);
    Impression shown{std::vector<int>(10 + rng() % 21), i % 3 == 0 ? 1.0 : -1.0};
    // A few features are common and most are rare.
    for (int& feature : shown.features)
      feature = static_cast<int>(static_cast<std::size_t>(std::exp2(uniform(rng, 0, 18))) * 2654435761 % feature_count);
    return shown;
  })};
}

inline Parameters make_theta(const Data&) { return {uniform_vector(2, feature_count, -0.3, 0.3)}; }

} // namespace clicks
