#include <shardgrad/ad/gradient_check.h>
#include <shardgrad/data/random.h>
#include <shardgrad/exec/context.h>
#include <shardgrad/exec/stage.h>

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
namespace {

/// A fixed number in [-1, -0.5] or [0.5, 1] for each direction and position.
double direction_entry(std::size_t direction, std::size_t position) {
  const auto bits = Rng(direction, position)();
  return (bits % 2 == 0 ? 1 : -1) * (0.5 + 0.5 * static_cast<double>(bits) / static_cast<double>(Rng::max()));
}

// `value(direction, step)` is the function that far along a direction, and `slope(direction)` what the gradient gives.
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

} // namespace

FiniteDifferences::FiniteDifferences() = default;
FiniteDifferences::~FiniteDifferences() = default;

void FiniteDifferences::add_real(void* real, const void* derivative, bool is_float, bool is_sharded) {
  originals_.push_back(is_float ? load<float>(real) : load<double>(real));
  if (!runs_.empty() && runs_.back().of_floats == is_float && runs_.back().is_sharded == is_sharded) {
    Run& last = runs_.back();
    const std::size_t bytes = last.count * (is_float ? sizeof(float) : sizeof(double));
    if (as<std::byte>(last.reals) + bytes == real && as<std::byte>(last.derivatives) + bytes == derivative)
      return void(++last.count);
  }
  runs_.push_back({real, derivative, 1, is_float, is_sharded});
}

/// Calls `visit(real, its original value, its derivative, its entry of the direction, whether it is sharded)`.
void FiniteDifferences::for_each_entry(std::size_t direction, auto visit) const {
  // Ranks hold different numbers of shards, and must still agree on the positions of replicated reals.
  std::size_t replicated = 0, sharded = static_cast<std::size_t>(rank() + 1) << 32;
  auto original = originals_.begin();
  for (const Run& run : runs_)
    for (std::size_t i = 0; i < run.count; ++i, ++original) {
      const double entry =
          direction_entry(direction, run.is_sharded ? sharded++ : replicated++) * std::max(1.0, std::abs(*original));
      const auto visit_as = [&]<class Real>(Real* reals) {
        visit(reals[i], *original, as<Real>(run.derivatives)[i], entry, run.is_sharded);
      };
      run.of_floats ? visit_as(as<float>(run.reals)) : visit_as(as<double>(run.reals));
    }
}

GradientCheck FiniteDifferences::compare_with(FunctionRef<double()> function, bool returns_float,
                                              bool is_collective) const {
  const auto value = [&](std::size_t direction, double step) {
    for_each_entry(direction, [&]<class Real>(Real& x, double original, double, double entry, bool) {
      x = static_cast<Real>(original + step * entry);
    });
    return function();
  };
  const auto slope = [&](std::size_t direction) {
    double replicated = 0, sharded = 0;
    for_each_entry(direction, [&](auto&, double, double derivative, double entry, bool is_sharded) {
      (is_sharded ? sharded : replicated) += derivative * entry;
    });
    if (is_collective) all_reduce({&sharded, 1});
    return replicated + sharded;
  };
  return compare_slopes(value, slope, returns_float || std::ranges::any_of(runs_, &Run::of_floats));
}

} // namespace detail
} // namespace shardgrad
