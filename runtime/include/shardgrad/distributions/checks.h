// What a distribution asks of its arguments. NaN passes no check.
#pragma once

#include <shardgrad/distributions/arguments.h>
#include <shardgrad/distributions/errors.h>
#include <shardgrad/distributions/selection.h>

#include <limits>

namespace shardgrad::prelude::statistics {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Reads as `Check("normal").finite("mu", mu).positive("sigma", sigma)`.
class Check {
public:
  explicit Check(const char* distribution) : owner(distribution) {}

  const Check& that(bool holds, const char* name, double value, const char* domain) const {
    if (!holds) detail::throw_outside_domain(owner, name, stop_gradient(value), domain);
    return *this;
  }
  const Check& shape(bool holds, const char* rule) const {
    if (!holds) detail::throw_wrong_shape(owner, rule);
    return *this;
  }

  const Check& number(const char* name, double x) const { return that(x <= infinity, name, x, "a number"); }
  const Check& finite(const char* name, double x) const { return that(std::fabs(x) < infinity, name, x, "finite"); }
  const Check& positive(const char* name, double x) const {
    return that(both(x > 0, x < infinity), name, x, "positive and finite");
  }
  const Check& nonnegative(const char* name, double x) const {
    return that(both(x >= 0, x < infinity), name, x, "finite and not negative");
  }
  const Check& probability(const char* name, double x) const {
    return that(both(x >= 0, x <= 1), name, x, "from 0 to 1");
  }

  const Check& whole(const char* name, Count n) const { return that(n.is_whole(), name, n, "a whole number"); }
  const Check& count(const char* name, Count n) const { return whole(name, n).nonnegative(name, n); }
  const Check& binary(Count n) const { return that(either(n == 0, n == 1), "n", n, "0 or 1"); }
  const Check& successes(Count n, Count trials) const {
    return count("N", trials).whole("n", n).that(both(n >= 0, n <= trials), "n", n, "from 0 to N");
  }
  const Check& category(Count n, std::size_t categories) const {
    const bool exists = both(n >= 1, n <= static_cast<double>(categories));
    return whole("the category", n).that(exists, "the category", n, "from 1 to their number");
  }

  template <Sequence Values> const Check& simplex(const char* name, const Values& values) const {
    for (std::size_t i = 0; i < length(values); ++i) that(values[i] >= 0, name, values[i], "0 or more in each entry");
    constexpr double tolerance = std::same_as<decltype(item(values, 0)), float> ? 1e-5 : 1e-8;
    const double sum = sum_of(values);
    return that(std::fabs(sum - 1) <= tolerance, "the sum of the probabilities", sum, "1");
  }

  template <Sequence Values> const Check& cut_points(const Values& cuts) const {
    double previous = -infinity;
    for (std::size_t i = 0; i < length(cuts); ++i) {
      that(both(cuts[i] > previous, cuts[i] < infinity), "a cut point", cuts[i], "finite and above the one before");
      previous = cuts[i];
    }
    return *this;
  }

  template <class Matrix> const Check& cholesky_factor(const Matrix& factor) const {
    shape(is_square(factor), "L must be square");
    const std::size_t side = side_of(factor);
    for (std::size_t i = 0; i < side; ++i) {
      positive("an entry on the diagonal of L", entry(factor, i, i));
      for (std::size_t j = 0; j < i; ++j) {
        finite("an entry of L", entry(factor, i, j));
        that(entry(factor, j, i) == 0, "an entry above the diagonal of L", entry(factor, j, i), "0");
      }
    }
    return *this;
  }

private:
  const char* owner;
};

} // namespace shardgrad::prelude::statistics
