// Each method gives a correction for a residual, and may fail. The true residual decides whether it is kept. Every
// decision rests on sums over all ranks, so that they take the same steps.
#include "linalg/krylov.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace shardgrad::detail {
namespace {

class KrylovSolver {
public:
  using Numbers = LinearSystem::Numbers;

  KrylovSolver(const LinearSystem::Product& times, const VectorSpace& space, double epsilon)
      : times_(times), space_(space), epsilon_(epsilon), patience_(50 + std::min<std::size_t>(space.size(), 20'000)) {}

  // Aims for a residual of `tolerance` times the norm of `b`, or for what rounding allows.
  std::optional<Numbers> solve(Numbers b, double tolerance) {
    // A power of two near its size keeps the squares in range.
    Numbers sizes = b;
    for (double& entry : sizes) entry = std::abs(entry);
    const double size = space_.sum(sizes);
    if (size == 0) return b;
    if (!std::isfinite(size)) return Numbers(b.size(), std::numeric_limits<double>::quiet_NaN());
    const double unit = std::ldexp(1.0, std::ilogb(size));
    for (double& entry : b) entry /= unit;

    const double start = norm(b), acceptable = std::max(tolerance, std::sqrt(epsilon_)) * start;
    goal_ = std::max(tolerance, std::pow(epsilon_, 0.7)) * start;
    Estimate best{Numbers(b.size()), b, start};
    if (is_symmetric_along(b)) refine(best, b, &KrylovSolver::conjugate_gradients, 0.5);
    refine(best, b, &KrylovSolver::stabilized_biconjugate_gradients, 0.5);
    if (best.error > acceptable) refine(best, b, &KrylovSolver::minimal_residual, 0.99);
    if (best.error > acceptable) return std::nullopt;
    for (double& entry : best.x) entry *= unit;
    return std::move(best.x);
  }

  struct Overlooked {
    Numbers residual;
    double excess; // how many times too large it is, at most. Zero if `b` has nothing in these equations
  };

  // A norm overlooks the equations whose terms are all small, as they are in other units. These are the ones that are
  // not yet solved on their own scale.
  Overlooked overlooked(const Numbers& x, const Numbers& b) const {
    Numbers residual = times_(x), excesses(b.size());
    combine(1, b, -1, residual);
    const Numbers terms = space_.sizes_of_terms(times_, x, 2);
    const double tolerance = std::pow(epsilon_, 0.6);
    for (std::size_t i = 0; i < b.size(); ++i) {
      const double allowed = tolerance * (terms[i] + std::abs(b[i]));
      if (std::abs(residual[i]) <= allowed) residual[i] = 0;
      else if (b[i] != 0) excesses[i] = std::abs(residual[i]) / allowed;
    }
    return {std::move(residual), space_.sum(excesses)};
  }

private:
  struct Estimate {
    Numbers x, residual;
    double error;
  };

  // Tells a method to stop when it has arrived, has broken down, or has long made no headway.
  class Progress {
  public:
    explicit Progress(const KrylovSolver& solver) : solver_(solver) {}
    bool goes_on(double error) {
      if (error < 0.5 * least_) least_ = error, idle_ = 0;
      return std::isfinite(error) && error > 0.5 * solver_.goal_ && ++idle_ <= solver_.patience_;
    }

  private:
    const KrylovSolver& solver_;
    double least_ = std::numeric_limits<double>::infinity();
    std::size_t idle_ = 0;
  };

  double dot(const Numbers& x, const Numbers& y) const { return space_.dot(x, y); }
  double norm(const Numbers& x) const { return space_.norm(x); }

  // Repeats a method while it shrinks the true residual by `least_gain`.
  void refine(Estimate& best, const Numbers& b, Numbers (KrylovSolver::*method)(Numbers) const, double least_gain) {
    for (bool gains = true; gains && best.error > goal_;) {
      Numbers x = (this->*method)(best.residual);
      combine(1, best.x, 1, x);
      Numbers residual = times_(x);
      combine(1, b, -1, residual);
      const double error = norm(residual);
      gains = error < least_gain * best.error;
      if (error < best.error) best = {std::move(x), std::move(residual), error};
    }
  }

  bool is_symmetric_along(const Numbers& b) const {
    const Numbers once = times_(b);
    const double square = dot(once, once);
    return std::abs(dot(b, times_(once)) - square) <= std::pow(epsilon_, 0.75) * square;
  }

  // It gives up as soon as the matrix shows that it is not definite, or not symmetric.
  Numbers conjugate_gradients(Numbers r) const {
    Numbers x(r.size()), direction = r;
    Progress progress(*this);
    for (double square = dot(r, r), last_step = 0; progress.goes_on(std::sqrt(square));) {
      const Numbers image = times_(direction);
      const auto [curvature, along_residual] = space_.dots(image, direction, r);
      const double step = square / curvature;
      if (!std::isfinite(step) || step * last_step < 0 || !(std::abs(step * along_residual - square) < 1e-3 * square))
        break;
      const double next = space_.add_and_square(-step, image, r);
      step_and_turn(step, x, r, next / square, direction);
      square = next, last_step = step;
    }
    return x;
  }

  // BiCGSTAB, after van der Vorst.
  Numbers stabilized_biconjugate_gradients(Numbers r) const {
    const Numbers shadow = r;
    Numbers x(r.size()), direction = r;
    Progress progress(*this);
    for (double rho = dot(shadow, r); progress.goes_on(norm(r));) {
      const Numbers image = times_(direction);
      const double alpha = rho / dot(shadow, image);
      if (!std::isfinite(alpha)) break;
      combine(alpha, direction, 1, x);
      combine(-alpha, image, 1, r);
      const Numbers pushed = times_(r);
      const double omega = dot(pushed, r) / dot(pushed, pushed);
      if (!std::isnormal(omega)) break;
      combine(omega, r, 1, x);
      combine(-omega, pushed, 1, r);
      const double next = dot(shadow, r);
      combine(-omega, image, 1, direction);
      combine(1, r, next / rho * alpha / omega, direction);
      rho = next;
    }
    return x;
  }

  // One cycle of GMRES, after Saad and Schultz. It is the slowest, but never makes a residual larger.
  Numbers minimal_residual(Numbers r) const {
    constexpr std::size_t longest_cycle = 50;
    std::vector<Numbers> basis, columns; // the latter of a triangle
    Numbers cosines, sines, rest{norm(r)}, x(r.size());
    for (double length = rest[0]; basis.size() < longest_cycle && std::abs(rest.back()) > 0.5 * goal_;) {
      for (double& entry : r) entry /= length;
      basis.push_back(std::move(r));
      r = times_(basis.back());
      Numbers column;
      for (const Numbers& earlier : basis) combine(-column.emplace_back(dot(earlier, r)), earlier, 1, r);
      length = norm(r);
      for (std::size_t k = 0; k < cosines.size(); ++k) {
        const double upper = cosines[k] * column[k] + sines[k] * column[k + 1];
        column[k + 1] = cosines[k] * column[k + 1] - sines[k] * column[k];
        column[k] = upper;
      }
      const double diagonal = std::hypot(column.back(), length);
      if (!std::isnormal(diagonal)) break;
      cosines.push_back(column.back() / diagonal), sines.push_back(length / diagonal);
      column.back() = diagonal;
      columns.push_back(std::move(column));
      rest.push_back(-sines.back() * rest.back());
      rest[rest.size() - 2] *= cosines.back();
    }
    for (std::size_t k = columns.size(); k-- > 0;) {
      const double weight = rest[k] / columns[k][k];
      for (std::size_t i = 0; i < k; ++i) rest[i] -= weight * columns[k][i];
      combine(weight, basis[k], 1, x);
    }
    return x;
  }

  const LinearSystem::Product& times_;
  const VectorSpace& space_;
  double epsilon_, goal_ = 0;
  std::size_t patience_;
};

} // namespace

std::optional<LinearSystem::Numbers> solve_by_products(const LinearSystem::Product& times,
                                                       const LinearSystem::Numbers& b, const VectorSpace& space,
                                                       double epsilon) {
  constexpr int most_scales = 4; // a right-hand side that tails off has no last one
  KrylovSolver solver(times, space, epsilon);
  std::optional<LinearSystem::Numbers> x = solver.solve(b, 0);
  for (int scale = 1; x && scale < most_scales; ++scale) {
    const auto [residual, excess] = solver.overlooked(*x, b);
    if (!(excess > 0)) break;
    const auto correction = solver.solve(residual, 0.01 / excess);
    if (!correction) return std::nullopt;
    combine(1, *correction, 1, *x);
  }
  return x;
}

} // namespace shardgrad::detail
