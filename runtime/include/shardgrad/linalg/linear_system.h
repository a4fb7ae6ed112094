// Solves with a square matrix that is known only by its products.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace shardgrad::detail {

class LuFactors;

/// A small one is factored at once, and keeps nothing else. Copies share their state.
class LinearSystem {
public:
  using Numbers = std::vector<double>;
  using Product = std::function<Numbers(const Numbers&)>;

  struct Definition {
    Product times; ///< may be empty
    Product transposed_times;
    std::size_t size = 0;    ///< of this rank's part of a vector
    bool is_sharded = false; ///< so that all is collective
    double epsilon = 0;      ///< of the type that the products are computed in
  };

  LinearSystem();
  explicit LinearSystem(Definition definition);

  /// Each throws std::runtime_error if it finds no solution.
  Numbers solve(const Numbers& b) const;
  Numbers solve_transposed(const Numbers& b) const;

private:
  class Iterated;
  std::shared_ptr<const LuFactors> factors_;
  std::shared_ptr<const Iterated> iterated_; // without those
};

} // namespace shardgrad::detail
