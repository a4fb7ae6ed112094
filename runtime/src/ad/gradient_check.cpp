#include <shardgrad/ad/gradient_check.h>
#include <shardgrad/data/random.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>

namespace shardgrad {

GradientCheck::operator bool() const { return std::ranges::all_of(directions, &Direction::agrees); }

std::ostream& operator<<(std::ostream& out, const GradientCheck& check) {
  out << (check ? "the gradient agrees with finite differences" : "the gradient DISAGREES with finite differences");
  for (const GradientCheck::Direction& each : check.directions)
    out << "\n  derivative " << each.derivative << ", difference " << each.difference
        << (each.agrees ? "" : "  <- differs");
  return out;
}

namespace detail {

double direction_entry(std::size_t direction, std::size_t position) {
  const auto bits = Rng(direction, position)();
  return (bits % 2 == 0 ? 1 : -1) * (0.5 + 0.5 * static_cast<double>(bits) / static_cast<double>(Rng::max()));
}

// No one step suits every function, so it takes the one whose fourth-order difference is nearest.
GradientCheck compare_slopes(FunctionRef<double(std::size_t, double)> value, FunctionRef<double(std::size_t)> slope,
                             bool has_floats) {
  constexpr std::size_t directions = 3;
  const double tolerance = has_floats ? 2e-3 : 1e-6, longest = has_floats ? 3e-2 : 1e-3,
               shortest = has_floats ? 1e-4 : 5e-8;
  const double epsilon = has_floats ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  GradientCheck check;
  for (std::size_t k = 0; k < directions; ++k) {
    GradientCheck::Direction best{slope(k), std::numeric_limits<double>::quiet_NaN(), false};
    // The rounding error of the longest step, which is all that a zero derivative can be compared with.
    const double noise = 8 * epsilon * std::abs(value(k, 0)) / longest;
    for (double step = longest; step > shortest && !best.agrees; step /= 10) {
      const double near = value(k, step) - value(k, -step), far = value(k, 2 * step) - value(k, -2 * step);
      const double difference = (8 * near - far) / (12 * step), error = std::abs(difference - best.derivative);
      if (std::isnan(best.difference) || error < std::abs(best.difference - best.derivative))
        best.difference = difference;
      best.agrees =
          error <= tolerance * std::abs(difference) + noise + tolerance * epsilon && std::isfinite(difference);
    }
    check.directions.push_back(best);
  }
  return check;
}

} // namespace detail
} // namespace shardgrad
