#include <shardgrad/data/storage.h>

#include <limits>
#include <new>

namespace shardgrad::detail {

std::size_t element_count(std::size_t rows, std::size_t per_row) {
  if (per_row > 1 && rows > std::numeric_limits<std::size_t>::max() / per_row) throw std::bad_array_new_length();
  return rows * per_row;
}

} // namespace shardgrad::detail
