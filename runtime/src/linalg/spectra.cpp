// Let a result depend on the matrix through v f(values) v', with the cotangent w in the basis of v. Then
//   turns(i, j) = 2 w(i, j) f(j),   gradient(i, i) = w(i, i) f'(i),   gradient(i, j) = w(i, j) (f(j) - f(i)) / gap.
// The last is a difference quotient of `turns`. Where rounding swamps that, the diagonals still give f' / f.
#include <shardgrad/linalg/spectra.h>

#include <shardgrad/linalg/matrix.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <vector>

namespace shardgrad::detail {
namespace {

using Position = std::ptrdiff_t;

template <class T> T* reals_at(const void* place) { return static_cast<T*>(const_cast<void*>(place)); }

enum class Factored : std::uint8_t { symmetric, square, oblong };

/// Consecutive values that count as equal.
struct Cluster {
  Position first, end;

  Position size() const { return end - first; }
  void for_each_pair(auto visit) const {
    for (Position j = first; j < end; ++j)
      for (Position i = first; i < j; ++i) visit(i, j);
  }
};

template <class T> class Spectrum {
public:
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  const Position n;
  const double step;      // between equal values, relative to their size
  const double tolerance; // of the gradient, relative to its largest entry

  Spectrum(const void* values, std::size_t count, Position stride, std::size_t order)
      : n(static_cast<Position>(count)), step(order == 1 ? std::sqrt(epsilon) / 3 : 1.5 * std::cbrt(epsilon)),
        tolerance(sizeof(T) == sizeof(float) ? 0.02
                  : order == 1               ? 1e-5
                                             : 1e-3),
        values_(reals_at<T>(values)), stride_(stride),
        safe_gap_(step / (order == 1 && sizeof(T) != sizeof(float) ? 25 : 3)) {}

  T& operator[](Position k) const { return values_[k * stride_]; }
  double gap(Position i, Position j) const { return static_cast<double>((*this)[j]) - (*this)[i]; }
  double norm() const { return std::max(std::abs((*this)[0]), std::abs((*this)[n - 1])); }
  /// Of any value, as lib/Ops/Factors.cpp has it.
  double rounding() const {
    return (sizeof(T) == sizeof(float) ? 2 : 8) * epsilon * (std::abs((*this)[0]) + std::abs((*this)[n - 1]));
  }
  bool is_zero(Position k) const { return std::abs((*this)[k]) <= rounding(); }

  /// Whether rounding may swamp the quotient of a function that changes over a distance of 1, or of `scale`.
  bool are_close(Position i, Position j, double scale) const {
    return std::abs(gap(i, j)) < safe_gap_ * std::max(1.0, scale);
  }

  /// Of values that are still close after `separate`.
  std::vector<Cluster> clusters() const {
    const auto are_equal = [&](Position i, Position j) {
      return std::abs(gap(i, j)) <= std::max(rounding(), 2 * step * std::abs((*this)[i])) && are_close(i, j, norm());
    };
    std::vector<Cluster> found;
    for (Position first = 0, end = 1; first < n; first = end++) {
      while (end < n && are_equal(end - 1, end)) ++end;
      if (end - first > 1) found.push_back({first, end});
    }
    return found;
  }

  Matrix<T> square(const void* entries) const { return {reals_at<T>(entries), n, n, 1, n}; }
  Matrix<T> vectors(const void* entries, std::size_t length, Position row_step, Position column_step) const {
    return {reals_at<T>(entries), static_cast<Position>(length), n, row_step, column_step};
  }

private:
  T* values_;
  Position stride_;
  double safe_gap_;
};

void with_spectrum(std::size_t size, const void* values, std::size_t n, Position step, std::size_t order, auto use) {
  if (n == 0) return;
  if (size == sizeof(float)) use(Spectrum<float>(values, n, step, order));
  else use(Spectrum<double>(values, n, step, order));
}

/// Spreads each run of equal values evenly around its mean, and joins those runs that would then come too close. Zeros
/// stay where they are, since a threshold may depend on them.
template <class T> void separate(const Spectrum<T>& values, double direction) {
  struct Run {
    Position first, end;
    double mean;
  };
  const auto gap = [&](const Run& run) { return direction * values.step * std::abs(run.mean); };
  const auto place = [&](const Run& run, Position k) {
    return run.mean + gap(run) * static_cast<double>(2 * k + 1 - run.first - run.end) / 2;
  };
  std::vector<Run> runs;
  for (Position k = 0; k < values.n; ++k) {
    Run run{k, k + 1, values[k]};
    for (; !runs.empty(); runs.pop_back()) {
      const Run& last = runs.back();
      const double between = direction * (place(run, run.first) - place(last, last.end - 1));
      if (!(between < std::min(std::abs(gap(last)), std::abs(gap(run))))) break;
      const double share = static_cast<double>(run.end - run.first) / static_cast<double>(run.end - last.first);
      run = {last.first, run.end, last.mean + share * (run.mean - last.mean)};
    }
    runs.push_back(run);
  }
  for (const Run& run : runs)
    for (Position k = run.first; k < run.end; ++k) values[k] = static_cast<T>(place(run, k));
}

template <class T> constexpr T lifted_zero = static_cast<T>(sizeof(T) == sizeof(float) ? 0x1p-60 : 0x1p-300);

/// A factor of exactly zero would cancel the infinite slopes of its vectors, where a limit is needed.
template <class T> void lift_zeros(const Spectrum<T>& values, Position fewest) {
  Position zeros = 0;
  for (Position k = 0; k < values.n; ++k) zeros += values[k] == 0 ? 1 : 0;
  for (Position k = 0; k < values.n && zeros >= fewest; ++k)
    if (values[k] == 0) values[k] = lifted_zero<T>;
}

/// Jacobi's method, on the symmetric part of each cluster's block.
template <class T> void align(const Spectrum<T>& values, Matrix<T> change, Matrix<T> left, Matrix<T> right) {
  constexpr int most_sweeps = 30;
  const std::vector<Cluster> clusters = values.clusters();
  if (clusters.empty()) return;
  T largest = 0;
  for (Position k = 0; k < values.n * values.n; ++k) largest = std::max(largest, std::abs(change.data[k]));
  const auto rotate = [&](Position i, Position j) {
    const T mixing = change(i, j) + change(j, i), difference = change(i, i) - change(j, j);
    if (!(std::abs(mixing) > 16 * values.epsilon * largest)) return false;
    const T angle = std::atan(mixing / difference) / 2, cosine = std::cos(angle), sine = std::sin(angle);
    for (const Matrix<T>& x : {change, change.t(), left, right})
      for (Position k = 0; k < x.rows; ++k) {
        const T a = x(k, i), b = x(k, j);
        x(k, i) = cosine * a + sine * b, x(k, j) = cosine * b - sine * a;
      }
    return true;
  };
  for (const Cluster& cluster : clusters) {
    bool has_turned = true;
    for (int sweep = 0; sweep < most_sweeps && std::exchange(has_turned, false); ++sweep)
      cluster.for_each_pair([&](Position i, Position j) { has_turned |= rotate(i, j); });
    if (has_turned) continue; // the rule's own division then makes it loud
    cluster.for_each_pair([&](Position i, Position j) {
      change(i, j) = (change(i, j) - change(j, i)) / 2, change(j, i) = -change(i, j);
    });
  }
}

/// x += sign * x k, for the cluster's columns. The entries of k are small, and have no pattern that a problem could
/// share. So each vector's own cotangents show a trace of all the others'. A rotation would hide that of a pair.
template <class T> void tilt(Matrix<T> x, Cluster cluster, T sign) {
  const Position m = cluster.size();
  const double scale = std::sqrt(2 * Spectrum<T>::epsilon / static_cast<double>(m));
  std::vector<T> entries(static_cast<std::size_t>(m * (m + x.rows)));
  const Matrix<T> k{entries.data(), m, m, 1, m}, before{entries.data() + m * m, x.rows, m, 1, x.rows};
  Cluster{0, m}.for_each_pair([&](Position i, Position j) {
    const auto turn = static_cast<double>(j * j + i);
    const double fraction = std::fmod(turn * std::numbers::phi + std::sqrt(turn), 1.0);
    k(i, j) = static_cast<T>(scale * (fraction < 0.5 ? fraction - 1.5 : fraction + 0.5));
    k(j, i) = -k(i, j) / 2;
  });
  const Matrix<T> columns{&x(0, cluster.first), x.rows, m, x.row_step, x.column_step};
  for (Position j = 0; j < m; ++j)
    for (Position i = 0; i < x.rows; ++i) before(i, j) = columns(i, j);
  matrix_product(columns, before, sign > 0 ? k : k.t(), sign);
}

/// Of the columns.
template <class T> std::vector<double> lengths_of(Matrix<T> x) {
  std::vector<double> lengths;
  for (Position j = 0; j < x.columns; ++j) {
    double largest = 0, sum = 0;
    for (Position i = 0; i < x.rows; ++i) largest = std::max<double>(largest, std::abs(x(i, j)));
    for (Position i = 0; i < x.rows && largest > 0; ++i) sum += (x(i, j) / largest) * (x(i, j) / largest);
    lengths.push_back(largest * std::sqrt(sum));
  }
  return lengths;
}

/// The size of the terms that were rounded on the way to two columns of `turns`. If the function seems proportional to
/// the values, or smaller than that, its own code may have cancelled terms as large as its slope.
template <class T>
double rounded_terms(const Spectrum<T>& values, Matrix<T> gradient, Matrix<T> turns, Position i, Position j) {
  // What is left of their symmetric block without a multiple of the identity, which no vector takes part in.
  const auto mixing = [&](Matrix<T> x) { return std::complex<double>(x(i, i) - x(j, j), x(i, j) + x(j, i)) / 2.0; };
  const std::complex<double> slope = mixing(gradient), height = mixing(turns) / 2.0;
  const double value = values[j], bend = std::abs(height - slope * value);
  const double unit = std::max(1.0, std::abs(value));
  // So small a gap may be less than the rounding of those terms, and then `slope` is noise.
  if (std::abs(value) > values.epsilon / 4 && std::abs(values.gap(i, j)) < 100 * values.epsilon &&
      std::abs(values.gap(i, j)) < 2 * values.step * std::abs(value))
    return std::max(std::abs(slope), std::abs(height / value)) * unit;
  const bool is_doubtful = std::min(std::abs(height), bend) < 1e-2 * std::abs(slope * value) &&
                           std::abs(slope) > 1e-3 * std::abs(gradient(j, j));
  return is_doubtful ? std::abs(slope) * unit : 0;
}

/// Puts NaN where a second order would come out finite and wrong. The cotangents that come of a lifted zero are so
/// small that generated code takes them for zeros, which cancel the NaN that stands for the missing gap.
template <class T>
void spoil_unclear_pairs(const Spectrum<T>& values, Matrix<T> gradient, Matrix<T> turns, Factored factored) {
  const double least = std::pow(static_cast<double>(lifted_zero<T>), 1.5);
  const std::vector<double> lengths = lengths_of(turns), slopes = lengths_of(gradient);
  const double size = std::ranges::max(slopes), reach = values.epsilon / values.tolerance;
  const auto is_unclear = [&](Position i, Position j) {
    const double gap = std::abs(values.gap(i, j));
    const double length = std::max(lengths[static_cast<std::size_t>(i)], lengths[static_cast<std::size_t>(j)]);
    if (gap <= values.rounding() || reach * length > gap * size) return true;
    // The rule for singular vectors also divides by the sum of two values, and that for the longer ones by each.
    if (factored != Factored::symmetric && values[i] <= std::sqrt(reach) * values.norm() / 100) return true;
    return factored == Factored::oblong && values[j] <= reach * values.norm();
  };
  Cluster{0, values.n}.for_each_pair([&](Position i, Position j) {
    if (std::abs(turns(i, j)) + std::abs(turns(j, i)) > least && is_unclear(i, j))
      gradient(i, j) = gradient(j, i) = std::numeric_limits<T>::quiet_NaN();
  });
}

/// A multiple of a vector in its own cotangent turns nothing, but counts toward the rounding.
template <class T>
void expose(const Spectrum<T>& values, Matrix<T> change, Matrix<T> gradient, Matrix<T> turns, Matrix<T> vectors,
            Matrix<T> cotangents) {
  const std::vector<double> lengths = lengths_of(turns);
  const double size = std::ranges::max(lengths_of(gradient)) * std::ranges::max(lengths_of(change));
  for (Position j = 0; j < values.n; ++j) {
    double cancelled = 0;
    for (Position i = 0; i < values.n; ++i) {
      if (!values.are_close(i, j, values.norm()) || std::abs(values.gap(i, j)) <= values.rounding()) continue;
      const double terms = std::max(lengths[static_cast<std::size_t>(i)], rounded_terms(values, gradient, turns, i, j));
      // The tangent may mix the two vectors, or change their gap.
      const double spread = std::hypot(change(i, j) + change(j, i), change(i, i) - change(j, j)) / 2;
      cancelled = std::max(cancelled, terms * spread / std::abs(values.gap(i, j)));
    }
    // The rule for the longer vectors divides that multiple by the value, before it cancels.
    if (vectors.rows > values.n && cancelled * values.epsilon * values.norm() > values.tolerance * values[j] * size)
      cancelled = std::numeric_limits<double>::infinity();
    for (Position i = 0; i < vectors.rows && cancelled > 0; ++i)
      cotangents(i, j) += static_cast<T>(cancelled) * vectors(i, j);
  }
}

template <class T> class Turns {
public:
  Turns(const Spectrum<T>& values, Matrix<T> gradient, Matrix<T> turns)
      : values(values), gradient(gradient), turns(turns), lengths(lengths_of(turns)) {
    for (Position k = 0; k < values.n * values.n; ++k) size = std::max<double>(size, std::abs(gradient.data[k]));
    Cluster{0, values.n}.for_each_pair([&](Position i, Position j) {
      if (std::abs(values.gap(i, j)) > values.rounding()) include_in_size(i, j);
    });
  }

  void add(bool is_tilted) {
    const std::vector<Cluster> clusters = is_tilted ? values.clusters() : std::vector<Cluster>();
    auto cluster = clusters.begin();
    for (Position j = 0; j < values.n; ++j) {
      if (cluster != clusters.end() && j == cluster->end) ++cluster;
      const Position end = cluster != clusters.end() && j >= cluster->first ? cluster->first : j;
      for (Position i = 0; i < end; ++i) add_to(i, j, between_distinct(i, j, is_tilted));
    }
    for (const Cluster& each : clusters) add_within(each);
    // Back to the library's vectors, on which a function that tells them apart depends.
    for (const Cluster& each : clusters) tilt(gradient, each, T(-1)), tilt(gradient.t(), each, T(-1));
  }

private:
  static constexpr double epsilon = Spectrum<T>::epsilon, unknown = std::numeric_limits<double>::quiet_NaN();

  /// gradient = ratio * turns + offset * identity, within a cluster. One function of the matrix has no offset, and a
  /// sum over the values has no ratio.
  struct Line {
    double ratio = 0, offset = 0;
    double spread = 0; // of the diagonal that gave the ratio
  };

  double length(Position k) const { return lengths[static_cast<std::size_t>(k)]; }
  double difference(Position i, Position j) const { return (static_cast<double>(turns(i, j)) - turns(j, i)) / 2; }
  double mean(Position i, Position j) const { return (static_cast<double>(turns(i, j)) + turns(j, i)) / 2; }
  double rounding(Position i, Position j) const { return epsilon * (length(i) + length(j)) / 2; }
  double quotient(Position i, Position j) const {
    return difference(i, j) == 0 ? 0 : difference(i, j) / values.gap(i, j);
  }
  double noise(Position i, Position j) const { return rounding(i, j) / std::abs(values.gap(i, j)); }
  bool is_clear(Position i, Position j) const { return noise(i, j) <= values.tolerance * size; }

  void include_in_size(Position i, Position j) { size = std::max(size, std::abs(quotient(i, j)) - 4 * noise(i, j)); }

  void add_to(Position i, Position j, double term) const {
    gradient(i, j) += static_cast<T>(term), gradient(j, i) += static_cast<T>(term);
  }

  double between_distinct(Position i, Position j, bool is_first_order) const {
    if (turns(i, j) == 0 && turns(j, i) == 0) return 0;
    if (std::abs(values.gap(i, j)) <= values.rounding()) return unknown;
    if (!values.are_close(i, j, values.norm()) || is_clear(i, j)) return quotient(i, j);
    // As for a projection, or the nearest rotation.
    const auto is_flat = [&](Position k) { return gradient(k, k) == 0 && std::abs(turns(k, k)) > 1e-3 * length(k); };
    const bool is_noise = std::abs(difference(i, j)) <= 16 * rounding(i, j);
    return is_first_order && is_flat(i) && is_flat(j) && is_noise ? 0 : unknown;
  }

  static double largest(Cluster cluster, auto entry) {
    double found = 0;
    for (Position k = cluster.first; k < cluster.end; ++k)
      found = std::max(found, std::abs(static_cast<double>(entry(k))));
    return found;
  }
  static double variation(Cluster cluster, auto entry) {
    return largest(cluster, [&](Position k) { return entry(k) - entry(cluster.first); });
  }
  static double largest_of_pairs(Cluster cluster, auto entry) {
    double found = 0;
    cluster.for_each_pair(
        [&](Position i, Position j) { found = std::max(found, std::abs(static_cast<double>(entry(i, j)))); });
    return found;
  }
  double largest_length(Cluster cluster) const {
    return largest(cluster, [&](Position k) { return length(k); });
  }

  /// By least squares, on the diagonal.
  Line fit(Cluster cluster, bool has_ratio, bool has_offset) const {
    const auto count = static_cast<double>(cluster.size());
    const double unit = largest_length(cluster);
    double x = 0, y = 0, xx = 0, xy = 0;
    for (Position k = cluster.first; k < cluster.end && has_offset; ++k) x += turns(k, k), y += gradient(k, k);
    x /= count, y /= count;
    if (!has_ratio) return {0, y, std::numeric_limits<double>::infinity()};
    for (Position k = cluster.first; k < cluster.end; ++k) {
      const double each = (turns(k, k) - x) / unit;
      xx += each * each, xy += each * (gradient(k, k) - y);
    }
    const double ratio = xy / xx / unit;
    return {ratio, y - ratio * x, unit * std::sqrt(xx)};
  }
  double residual(const Line& line, Position k) const {
    return gradient(k, k) - line.ratio * turns(k, k) - line.offset;
  }

  /// Because of the tilt, a line that fits the diagonal to within rounding fits the other entries too.
  bool fits(Cluster cluster, const Line& line) const {
    const auto is_lost = [&](Position k) { return !std::isfinite(turns(k, k)) || !std::isfinite(length(k)); };
    if (!std::isfinite(line.ratio) || largest(cluster, is_lost) > 0) return false;
    const double ratio = std::abs(line.ratio);
    const double slope = largest(cluster, [&](Position k) { return gradient(k, k); });
    const double reach = largest_of_pairs(cluster, [&](Position i, Position j) { return mean(i, j); });
    const double allowed = values.tolerance * std::max(size, ratio * reach);
    const double error = 16 * epsilon * (slope + ratio * largest_length(cluster));
    // Over the cluster f changes, and f' / f with it.
    const double drift = 8 * ratio * slope * std::abs(values.gap(cluster.first, cluster.end - 1));
    const double margin = values.is_zero(cluster.first) ? 16 : 4;
    const auto contradicts = [&](Position i, Position j) {
      return std::abs(difference(i, j) - line.ratio * mean(i, j) * values.gap(i, j)) > margin * rounding(i, j);
    };
    return largest(cluster, [&](Position k) { return residual(line, k); }) <=
               error + drift + allowed * std::sqrt(epsilon) &&
           error <= 10 * allowed * std::sqrt(epsilon) && error * reach / line.spread <= allowed &&
           largest_of_pairs(cluster, contradicts) == 0;
  }

  /// Whether `turns` may have more rounding than its size shows. That happens where the function's own code cancels,
  /// as in exp(x) - 1, and then what is left of it is proportional to the values, or less.
  bool hides_rounding(Cluster cluster) const {
    const double value = std::abs(values[cluster.first]), gap = std::abs(values.gap(cluster.first, cluster.first + 1));
    if (values.is_zero(cluster.first)) return !is_proportional(cluster);
    if (epsilon <= values.tolerance * gap) return false;
    const auto slope = [&](Position k) { return gradient(k, k); };
    const auto secant = [&](Position k) { return turns(k, k) / (2.0 * values[k]); };
    const auto bend = [&](Position k) { return secant(k) - slope(k); };
    const double slopes = variation(cluster, slope);
    if (largest_length(cluster) == 0) return gap < 16 * epsilon && slopes > values.tolerance * size;
    const double steepest = largest(cluster, slope);
    if (variation(cluster, secant) < 1e-3 * slopes) return true;
    if (largest_length(cluster) < std::min(100 * epsilon, 0.1 * value) * steepest) return true;
    // No rounding is as large as what a function gives that tells the vectors apart.
    const double twist = largest_of_pairs(cluster, [&](Position i, Position j) { return difference(i, j); });
    if (twist > (1e-3 + 100 * epsilon / value) * largest_length(cluster)) return false;
    // A sum over the values adds to every slope alike.
    const double blur = value > epsilon / 4 ? 2 * epsilon / value * largest(cluster, secant) : 0;
    if (largest(cluster, bend) > 0.05 * steepest + blur && variation(cluster, bend) > 0.05 * slopes + blur)
      return false;
    const auto disagreement = [&](Position i, Position j) { return quotient(i, j) - mean(i, j) / (2.0 * values[i]); };
    return largest_of_pairs(cluster, disagreement) > values.tolerance * size;
  }

  /// Only such a function can tell one rounding of zero from another.
  bool is_proportional(Cluster cluster) const {
    const auto is_off = [&](Position k) {
      const double expected = 2.0 * gradient(k, k) * values[k];
      return std::abs(turns(k, k) - expected) > values.tolerance * std::abs(expected) + 16 * epsilon * length(k);
    };
    return largest(cluster, is_off) == 0;
  }

  std::optional<Line> line_for(Cluster cluster) const {
    for (const auto& [has_ratio, has_offset] : {std::pair(false, true), {true, false}, {true, true}}) {
      if (has_ratio && has_offset && cluster.size() == 2) break; // which any two points fit
      if (const Line line = fit(cluster, has_ratio, has_offset); fits(cluster, line)) return line;
    }
    return std::nullopt;
  }

  void add_within(Cluster cluster) {
    bool are_distinct = true;
    cluster.for_each_pair([&](Position i, Position j) { are_distinct &= values.gap(i, j) != 0; });
    const double outer_size = size;
    double worst = std::numeric_limits<double>::infinity();
    if (are_distinct) {
      cluster.for_each_pair([&](Position i, Position j) { include_in_size(i, j); });
      worst = epsilon * largest_length(cluster) *
              largest_of_pairs(cluster, [&](Position i, Position j) { return 1 / values.gap(i, j); });
    }
    const bool is_sharp = worst <= values.tolerance * size / 10;
    const bool has_quotients = worst <= values.tolerance * size && !hides_rounding(cluster);
    size = outer_size;
    std::optional<Line> line = is_sharp && has_quotients ? std::nullopt : line_for(cluster);
    // Where the quotients are sharp, f' / f changes enough over the cluster to hide a misfit.
    if (is_sharp && line && line->ratio != 0) line.reset();
    cluster.for_each_pair([&](Position i, Position j) {
      add_to(i, j, line ? line->ratio * mean(i, j) : has_quotients ? quotient(i, j) : unknown);
    });
  }

  const Spectrum<T>& values;
  Matrix<T> gradient, turns;
  std::vector<double> lengths; // of the columns of `turns`
  double size = 0;             // of the largest entry of the gradient that is beyond doubt
};

} // namespace

void separate_values(std::size_t size, void* values, std::size_t n, std::ptrdiff_t step, std::size_t order,
                     bool are_singular, bool are_of_square, bool may_move_zeros) {
  with_spectrum(size, values, n, step, order, [&](const auto& spectrum) {
    if (may_move_zeros && !are_singular) lift_zeros(spectrum, 2);
    separate(spectrum, are_singular ? -1 : 1);
    if (are_singular || order > 1) lift_zeros(spectrum, are_of_square ? 2 : 1);
  });
}

void align_vectors(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, void* change, void* left,
                   std::size_t left_length, std::ptrdiff_t left_row_step, std::ptrdiff_t left_column_step, void* right,
                   std::size_t right_length, std::ptrdiff_t right_row_step, std::ptrdiff_t right_column_step) {
  with_spectrum(size, values, n, step, 1, [&](const auto& spectrum) {
    align(spectrum, spectrum.square(change), spectrum.vectors(left, left_length, left_row_step, left_column_step),
          spectrum.vectors(right, right_length, right_row_step, right_column_step));
  });
}

void tilt_vectors(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, void* vectors,
                  std::size_t length, std::ptrdiff_t row_step, std::ptrdiff_t column_step) {
  with_spectrum(size, values, n, step, 1, [&]<class T>(const Spectrum<T>& spectrum) {
    for (const Cluster& cluster : spectrum.clusters())
      tilt(spectrum.vectors(vectors, length, row_step, column_step), cluster, T(1));
  });
}

void expose_rounding(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, const void* change,
                     const void* gradient, const void* turns, std::size_t length, const void* vectors,
                     std::ptrdiff_t row_step, std::ptrdiff_t column_step, void* cotangents,
                     std::ptrdiff_t cotangent_row_step, std::ptrdiff_t cotangent_column_step,
                     std::size_t right_length) {
  with_spectrum(size, values, n, step, 2, [&](const auto& spectrum) {
    expose(spectrum, spectrum.square(change), spectrum.square(gradient), spectrum.square(turns),
           spectrum.vectors(vectors, length, row_step, column_step),
           spectrum.vectors(cotangents, length, cotangent_row_step, cotangent_column_step));
    spoil_unclear_pairs(spectrum, spectrum.square(gradient), spectrum.square(turns),
                        right_length == 0        ? Factored::symmetric
                        : right_length == length ? Factored::square
                                                 : Factored::oblong);
  });
}

void add_turns(std::size_t size, const void* values, std::size_t n, std::ptrdiff_t step, std::size_t order,
               void* gradient, const void* turns) {
  with_spectrum(size, values, n, step, order, [&]<class T>(const Spectrum<T>& spectrum) {
    // The vectors went unused. With only tiny values, that cannot be told from cotangents that cancelled.
    const T* const first = reals_at<T>(turns);
    if (spectrum.norm() * spectrum.step > 16 * spectrum.epsilon &&
        std::all_of(first, first + n * n, [](T each) { return each == 0; }))
      return;
    Turns<T>(spectrum, spectrum.square(gradient), spectrum.square(turns)).add(order == 1);
  });
}

} // namespace shardgrad::detail
