#include <shardgrad/linalg/linear_system.h>

#include "linalg/krylov.h"
#include "linalg/lu.h"

#include <shardgrad/ops/derivatives.h>

#include <optional>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

// Up to here, a product for each unknown and the factors cost about as much as iterating.
constexpr std::size_t largest_factored = 200;

} // namespace

struct LinearSystem::State {
  std::optional<LuFactors> factors;
  Definition definition; // without those
};

void throw_singular_system() {
  throw std::runtime_error("shardgrad: the Jacobian of the residual is singular or not finite, so the solution that "
                           "was given to 'implicit' has no derivative");
}

LinearSystem::LinearSystem() = default;

LinearSystem::LinearSystem(Definition definition) {
  const std::size_t n = definition.size;
  if (definition.is_sharded || n > largest_factored) {
    state_ = std::make_shared<State>(State{std::nullopt, std::move(definition)});
    return;
  }
  Numbers entries, unit(n);
  entries.reserve(n * n);
  for (double& one : unit) {
    one = 1;
    const Numbers row = definition.transposed_times(unit);
    entries.insert(entries.end(), row.begin(), row.end());
    one = 0;
  }
  state_ = std::make_shared<State>(State{LuFactors::of(std::move(entries), n, definition.epsilon), {}});
  if (!state_->factors) throw_singular_system();
}

LinearSystem::Numbers LinearSystem::solve(const Numbers& b) const {
  if (state_->factors) return state_->factors->solve(b);
  if (!state_->definition.times)
    throw std::runtime_error("shardgrad: forward mode through 'implicit' needs an SG_PUSHFORWARD_OF rule for each "
                             "function with a custom rule that this large residual calls");
  return solve_by_products(state_->definition.times, b, state_->definition.is_sharded, state_->definition.epsilon);
}

LinearSystem::Numbers LinearSystem::solve_transposed(const Numbers& b) const {
  if (state_->factors) return state_->factors->solve_transposed(b);
  const Definition& system = state_->definition;
  return solve_by_products(system.transposed_times, b, system.is_sharded, system.epsilon);
}

} // namespace shardgrad::detail
