#include <shardgrad/support/traversal.h>

#include <stdexcept>
#include <string>

namespace shardgrad::detail {

void throw_unequal_lengths(std::size_t a, std::size_t b) {
  throw std::invalid_argument("shardgrad: vectors of unequal length: " + std::to_string(a) + " and " +
                              std::to_string(b));
}

} // namespace shardgrad::detail
