#include <shardgrad/data/create.h>
#include <shardgrad/exec/collectives.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace shardgrad::detail {

RowsShape shape_from_local_values(std::size_t values, std::size_t cols) {
  struct Part {
    std::size_t values, cols;
  };
  const std::vector<Part> parts = all_gather(std::vector{Part{values, cols}});
  std::size_t width = 0;
  for (const Part& part : parts) width = std::max(width, part.cols);
  std::vector<std::size_t> starts{0};
  for (const Part& part : parts) {
    const bool absent = part.values == 0 && part.cols == 0;
    if (!absent && (part.cols != width || width == 0 || part.values % width != 0))
      throw std::invalid_argument("shardgrad: rank " + std::to_string(starts.size() - 1) + " passed " +
                                  std::to_string(part.values) + " values in " + std::to_string(part.cols) +
                                  " columns, which are not whole rows of " + std::to_string(width));
    starts.push_back(starts.back() + (absent ? 0 : part.values / width));
  }
  return {layout_from_starts(std::move(starts)), width};
}

} // namespace shardgrad::detail
