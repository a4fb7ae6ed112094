#include <shardgrad/support/traversal.h>

#include <stdexcept>
#include <string>

namespace shardgrad::detail {

void throw_unequal_lengths(std::size_t a, std::size_t b) {
  throw std::invalid_argument("shardgrad: vectors of unequal length: " + std::to_string(a) + " and " +
                              std::to_string(b));
}

void throw_unequal_matrices() {
  throw std::invalid_argument("shardgrad: two matrices must have the same rows and columns, and if they are sparse, "
                              "store the same entries");
}

} // namespace shardgrad::detail
