#include <shardgrad/data/sampling.h>

#include <stdexcept>
#include <string>

namespace shardgrad::detail {

Layout strided_layout(const Layout& whole, std::size_t k, std::size_t count) {
  if (k >= count)
    throw_for_argument(std::out_of_range("shardgrad: there is no batch " + std::to_string(k) + " among " +
                                         std::to_string(count) + "; batches are counted from 0"));
  require_usable(whole);
  if (whole.size() == 0) return even_layout(0);
  const Partition& partition = partition_of(whole);
  std::vector<std::size_t> starts;
  for (int part = 0; part <= partition.parts; ++part) {
    const std::size_t start = partition.start(part);
    starts.push_back(start / count + (start % count > k));
  }
  return layout_from_starts(std::move(starts));
}

Sharded<std::size_t> stored_indices(const Layout& layout, std::size_t first, std::size_t step) {
  const Storage storage = allocate<std::size_t>(layout);
  auto* const indices = writable<std::size_t>(storage);
  for (std::size_t i = 0; i < layout.local_size(); ++i) indices[i] = first + (layout.offset() + i) * step;
  return {storage, indices, layout.local_size()};
}

} // namespace shardgrad::detail
