// Weibull proportional hazards with right censoring and an effect for each of 200 hospitals: 400,000 patients.
#pragma once

#include "../draws.h"

#include <array>

namespace survival {

constexpr std::size_t covariate_count = 8, hospitals = 200;

struct Patient {
  std::array<double, covariate_count> covariates;
  double time;
  int hospital;
  bool died;
};

struct Parameters {
  std::vector<double> beta, hospital_effect;
  double log_shape, log_scale;
};

struct Data {
  sg::Sharded<Patient> patients;
};

SG_DIFFERENTIABLE SG_WITH(hvp) inline double objective(const Parameters& p, SG_CONST const Data& data) {
  const double shape = std::exp(p.log_shape), scale = std::exp(p.log_scale);
  double log_posterior = sg::map_reduce(data.patients, [&](const Patient& patient) {
    double risk = p.hospital_effect[patient.hospital];
    for (std::size_t j = 0; j < p.beta.size(); ++j) risk += p.beta[j] * patient.covariates[j];
    const double log_survival = -std::pow(patient.time / scale, shape) * std::exp(risk);
    if (!patient.died) return log_survival;
    const double log_hazard = std::log(shape / scale) + (shape - 1) * std::log(patient.time / scale) + risk;
    return log_hazard + log_survival;
  });
  for (double effect : p.hospital_effect) log_posterior -= 0.5 * effect * effect;
  return -log_posterior;
}

inline Data make_data(int scale) {
  return {sg::map(sg::range(400'000 * scale), [](std::size_t i) {
    sg::Rng rng(1, i);
    Patient patient{{}, uniform(rng, 0.1, 10), static_cast<int>(rng() % hospitals), uniform(rng, 0, 1) < 0.6};
    for (double& x : patient.covariates) x = uniform(rng, -1, 1);
    return patient;
  })};
}

inline Parameters make_theta(const Data&) {
  return {uniform_vector(2, covariate_count, -0.5, 0.5), uniform_vector(3, hospitals, -0.3, 0.3), 0.3, 1.5};
}

} // namespace survival
