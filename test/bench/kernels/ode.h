// Population pharmacokinetics: an oral dose, two compartments and Michaelis-Menten elimination.
// 4,096 subjects, RK4 for 200 steps over 24 hours, a lognormal measurement every 20 steps.
// theta = mu[3], log omega[3], log km, log k12, log k21, log sigma, eta[subjects][3], where
// a subject's (ka, vmax, volume) = exp(mu + omega * eta) and eta ~ N(0, 1).
#pragma once
#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "../noise.h"

namespace ode {
namespace sg = shardgrad;

constexpr std::size_t shared = 10, observations = 10, steps_per_observation = 20;
constexpr double dt = 0.12;
constexpr double half_log_2pi = 0.9189385332046727;

struct Data {
  sg::Sharded<double> dose;
  sg::Rows<double> log_concentration;
};

struct Rates {
  double ka, vmax, volume, km, k12, k21;
};

using State = std::array<double, 3>; // amounts: gut, central, peripheral

inline State slope(const State& y, const Rates& p) {
  const double concentration = y[1] / p.volume;
  const double absorbed = p.ka * y[0];
  const double eliminated = p.vmax * concentration / (p.km + concentration);
  const double exchanged = p.k12 * y[1] - p.k21 * y[2];
  return {-absorbed, absorbed - eliminated - exchanged, exchanged};
}

inline State advance(const State& y, const State& k, double h) {
  return {y[0] + h * k[0], y[1] + h * k[1], y[2] + h * k[2]};
}

inline State rk4_step(const State& y, const Rates& p) {
  const State k1 = slope(y, p);
  const State k2 = slope(advance(y, k1, dt / 2), p);
  const State k3 = slope(advance(y, k2, dt / 2), p);
  const State k4 = slope(advance(y, k3, dt), p);
  State next;
  for (std::size_t i = 0; i < 3; ++i) next[i] = y[i] + dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  return next;
}

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const std::vector<double>& theta, SG_CONST const Data& data) {
  const std::array<double, 3> omega = {std::exp(theta[3]), std::exp(theta[4]), std::exp(theta[5])};
  const double km = std::exp(theta[6]), k12 = std::exp(theta[7]), k21 = std::exp(theta[8]);
  const double log_sigma = theta[9], sigma = std::exp(log_sigma);

  const auto subjects = sg::range(data.dose.size());
  return sg::map_reduce(sg::zip(subjects, data.dose, data.log_concentration),
                        [&](std::size_t s, double dose, std::span<const double> observed) {
                          double log_p = 0;
                          std::array<double, 3> own;
                          for (std::size_t j = 0; j < 3; ++j) {
                            const double eta = theta[shared + 3 * s + j];
                            own[j] = std::exp(theta[j] + omega[j] * eta);
                            log_p -= 0.5 * eta * eta + half_log_2pi;
                          }
                          const Rates p = {own[0], own[1], own[2], km, k12, k21};

                          State y = {dose, 0.0, 0.0};
                          for (std::size_t t = 0; t < observations; ++t) {
                            for (std::size_t step = 0; step < steps_per_observation; ++step) y = rk4_step(y, p);
                            const double z = (observed[t] - std::log(y[1] / p.volume)) / sigma;
                            log_p -= 0.5 * z * z + log_sigma + observed[t] + half_log_2pi;
                          }
                          return log_p;
                        });
}

inline Data make_data(double scale = 1) {
  const std::size_t N = std::llround(4096 * scale);
  return {sg::map(sg::range(N), [](std::size_t s) { return 100 + 20 * noise::uniform(1, s); }),
          sg::make_rows<double>(N, observations, [](std::size_t s, std::span<double> row) {
            for (std::size_t t = 0; t < observations; ++t)
              row[t] = 1.0 - 0.2 * t + 0.3 * noise::uniform(2, s * observations + t);
          })};
}

inline std::vector<double> make_theta(const Data& data) {
  std::vector<double> theta = {0.0, 1.8, 3.0, -1.2, -1.4, -1.6, 0.7, -1.2, -1.6, -1.0};
  for (std::size_t j = 0; j < 3 * data.dose.size(); ++j) theta.push_back(noise::uniform(3, j));
  return theta;
}

} // namespace ode
