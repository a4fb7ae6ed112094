#include "potentials.h"

namespace {

struct Morse : Potential {
  double energy(double r, double depth, double width) const override { return morse(r, depth, width); }
};

struct Harmonic : Potential {
  double energy(double r, double depth, double width) const override { return depth * (r - width) * (r - width); }
};

} // namespace

std::shared_ptr<const Potential> make_potential(bool is_morse) {
  if (is_morse) return std::make_shared<Morse>();
  return std::make_shared<Harmonic>();
}
