#pragma once

#include "ode.h"
#include "subjects.h"

#include <shardgrad/shardgrad.h>

namespace sg = shardgrad;

/// The logarithms of the rates of elimination and absorption, and of the clearance.
struct Parameters {
  double log_ke, log_ka, log_clearance;
};

struct SubjectFit {
  double squares;
  int steps;
};

/// One compartment, which takes the drug up from the gut and eliminates it.
inline SubjectFit fit_subject(const Parameters& parameters, const Subject& subject) {
  const double ke = std::exp(parameters.log_ke), ka = std::exp(parameters.log_ka);
  const double volume = std::exp(parameters.log_clearance) / ke;
  const auto slope = [&](const std::array<double, 2>& amounts) {
    const auto [gut, blood] = amounts;
    return std::array{-ka * gut, ka * gut - ke * blood};
  };

  Trajectory<2> parts_of_dose{{1, 0}};
  double squares = 0;
  for (const Sample& sample : subject.samples) {
    parts_of_dose.advance_to(sample.time, slope);
    const double residual = subject.dose * parts_of_dose.y[1] / volume - sample.concentration;
    squares += residual * residual;
  }
  return {squares, parts_of_dose.steps};
}

/// The residual sum of squares over all subjects. Each subject is a task, and goes to whichever rank is free.
SG_DIFFERENTIABLE inline double squares(const Parameters& parameters, SG_CONST const std::vector<Subject>& subjects) {
  const std::vector<double> each =
      sg::pmap(subjects.size(), [&](std::size_t s) { return fit_subject(parameters, subjects[s]).squares; });
  double total = 0;
  for (const double part : each) total += part;
  return total;
}
