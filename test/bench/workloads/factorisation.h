// A rank-32 matrix factorisation with biases: 600,000 ratings by 6,000 users of 4,000 items.
#pragma once

#include "../draws.h"

namespace factorisation {

struct Rating {
  int user, item;
  double stars;
};

struct Parameters {
  std::vector<double> user_factors, item_factors, user_bias, item_bias;
  double mean;
};

struct Data {
  sg::Sharded<Rating> ratings;
  std::size_t rank;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const std::size_t rank = data.rank;
  const double error = sg::map_reduce(data.ratings, [&](const Rating& r) {
    double predicted = p.mean + p.user_bias[r.user] + p.item_bias[r.item];
    for (std::size_t k = 0; k < rank; ++k)
      predicted += p.user_factors[r.user * rank + k] * p.item_factors[r.item * rank + k];
    return (predicted - r.stars) * (predicted - r.stars);
  });
  double penalty = 0;
  for (double u : p.user_factors) penalty += u * u;
  for (double v : p.item_factors) penalty += v * v;
  return error + 0.05 * penalty;
}

constexpr std::size_t users = 6000, items = 4000;

inline Data make_data(int scale) {
  const std::size_t count = 600'000 * scale;
  const auto rating = [=](std::size_t i) {
    sg::Rng rng(1, i);
    return Rating{static_cast<int>(i * users / count), static_cast<int>(rng() % items), uniform(rng, 1, 5)};
  };
  return {sg::map(sg::range(count), rating), 32};
}

inline Parameters make_theta(const Data& data) {
  return {uniform_vector(2, users * data.rank, -0.3, 0.3), uniform_vector(3, items * data.rank, -0.3, 0.3),
          uniform_vector(4, users, -0.5, 0.5), uniform_vector(5, items, -0.5, 0.5), 2.8};
}

} // namespace factorisation
