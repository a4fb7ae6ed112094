// A library that knows nothing of shardgrad.
#pragma once

#include <cmath>
#include <memory>

inline double morse(double r, double depth, double width) {
  const double well = 1 - std::exp(-width * (r - 1));
  return depth * well * well;
}

struct Potential {
  virtual ~Potential() = default;
  virtual double energy(double r, double depth, double width) const = 0;
};

/// One of several classes that only potentials.cpp can name.
std::shared_ptr<const Potential> make_potential(bool is_morse);
