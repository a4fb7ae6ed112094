#include <shardgrad/linalg/linear_system.h>

#include "linalg/krylov.h"
#include "linalg/lu.h"

#include <shardgrad/ops/derivatives.h>

#include <array>
#include <cmath>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

// Up to the first, a product for each unknown and the factors cost about as much as iterating. Up to the second, they
// are the last resort.
constexpr std::size_t largest_factored = 200, largest_affordable = 2000;

LuFactors factors_of(const LinearSystem::Definition& system) {
  LinearSystem::Numbers entries, unit(system.size);
  entries.reserve(system.size * system.size);
  for (double& one : unit) {
    one = 1;
    const LinearSystem::Numbers row = system.transposed_times(unit);
    entries.insert(entries.end(), row.begin(), row.end());
    one = 0;
  }
  std::optional<LuFactors> factors = LuFactors::of(std::move(entries), system.size, system.epsilon);
  if (!factors) throw_singular_system();
  return std::move(*factors);
}

} // namespace

// A tolerance on a norm means something only if the equations, and the unknowns, are of like size.
class LinearSystem::Iterated {
public:
  explicit Iterated(Definition system)
      : system_(std::move(system)), space_(system_.size, system_.is_sharded),
        scales_{Numbers(system_.size, 1), Numbers(system_.size, 1)} {
    constexpr int most_rounds = 12;
    for (int round = 0; round < most_rounds && rescale(round == 0 ? 300 : 10); ++round) is_scaled_ = true;
  }

  Numbers solve(const Numbers& b, bool transposed) const {
    if (!transposed && !system_.times)
      throw std::runtime_error("shardgrad: forward mode through 'implicit' needs an SG_PUSHFORWARD_OF rule for each "
                               "function with a custom rule that this large residual calls");
    if (auto x = solve_by_products(scaled(transposed), entry_by_entry(b, scales_[transposed ? 1 : 0]), space_,
                                   system_.epsilon))
      return entry_by_entry(std::move(*x), scales_[transposed ? 0 : 1]);
    if (system_.is_sharded || system_.size > largest_affordable)
      throw std::runtime_error("shardgrad: the linear solve for the derivative of 'implicit' did not converge; the "
                               "Jacobian of the residual is singular, or needs a preconditioner within the residual");
    const LuFactors factors = factors_of(system_);
    return transposed ? factors.solve_transposed(b) : factors.solve(b);
  }

private:
  Product scaled(bool transposed) const {
    const Product& times = transposed ? system_.transposed_times : system_.times;
    if (!is_scaled_) return std::cref(times);
    return [this, &times, transposed](const Numbers& x) {
      return entry_by_entry(times(entry_by_entry(x, scales_[transposed ? 0 : 1])), scales_[transposed ? 1 : 0]);
    };
  }

  // Divides each row and column by the root of its size, after Ruiz, which keeps a symmetric matrix so. Returns false,
  // with nothing done, if all are within a factor of `spread` of their geometric mean.
  bool rescale(double spread) {
    const int probes = is_scaled_ ? 12 : 4;
    const Numbers ones(system_.size, 1);
    std::array<Numbers, 2> logs;
    Numbers outliers(system_.size);
    for (const std::size_t side : {0, 1}) {
      logs[side] = side == 1 || system_.times ? space_.sizes_of_terms(scaled(side == 1), ones, probes) : ones;
      for (double& entry : logs[side]) entry = std::isnormal(entry) ? std::log(entry) : 0;
      const double mean = space_.sum(logs[side]) / static_cast<double>(space_.size());
      for (std::size_t i = 0; i < outliers.size(); ++i)
        outliers[i] += std::abs(logs[side][i] - mean) > std::log(spread) ? 1 : 0;
    }
    if (space_.sum(outliers) == 0) return false;
    for (const std::size_t side : {0, 1})
      for (std::size_t i = 0; i < system_.size; ++i) scales_[side][i] *= std::exp(-logs[side][i] / 2);
    return true;
  }

  Definition system_;
  VectorSpace space_;
  std::array<Numbers, 2> scales_; // of the rows, and of the columns
  bool is_scaled_ = false;
};

void throw_singular_system() {
  throw std::runtime_error("shardgrad: the Jacobian of the residual is singular or not finite, so the solution that "
                           "was given to 'implicit' has no derivative");
}

LinearSystem::LinearSystem() = default;

LinearSystem::LinearSystem(Definition definition) {
  if (definition.is_sharded || definition.size > largest_factored)
    iterated_ = std::make_shared<Iterated>(std::move(definition));
  else factors_ = std::make_shared<LuFactors>(factors_of(definition));
}

LinearSystem::Numbers LinearSystem::solve(const Numbers& b) const {
  return factors_ ? factors_->solve(b) : iterated_->solve(b, false);
}

LinearSystem::Numbers LinearSystem::solve_transposed(const Numbers& b) const {
  return factors_ ? factors_->solve_transposed(b) : iterated_->solve(b, true);
}

} // namespace shardgrad::detail
