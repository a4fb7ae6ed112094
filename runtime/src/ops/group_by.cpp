#include <shardgrad/ops/group_by.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace shardgrad::detail {

std::vector<std::size_t> stable_order(std::size_t n, FunctionRef<bool(std::size_t, std::size_t)> less) {
  std::vector<std::size_t> order(n);
  std::iota(order.begin(), order.end(), std::size_t{0});
  // Not std::stable_sort, on which Clang warns about libstdc++ 12.
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return a < b ? !less(b, a) : less(a, b); });
  return order;
}

void throw_nan_key() { throw std::invalid_argument("shardgrad: a key given to group_by is NaN"); }

} // namespace shardgrad::detail
