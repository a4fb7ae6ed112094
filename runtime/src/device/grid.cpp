#include "device/grid.h"

#include <algorithm>
#include <bit>

namespace shardgrad::detail {
namespace {

/// Clearing and adding a copy for each block costs more than atomics on one, unless it is small or a product fills it.
bool wants_copies(const Demands& demands) {
  constexpr std::size_t small = 4096, large = std::size_t{1} << 17;
  return demands.leaf_length != 0 || demands.total_count <= (demands.adds_by_block ? large : small);
}

/// A block's copy is in shared memory if that leaves room for a second block on the processor.
std::size_t shared_bytes_for(const Demands& demands, const DeviceLimits& limits) {
  const std::size_t bytes = demands.total_count * sizeof(double);
  const bool is_added_to = demands.adds_by_thread || demands.adds_by_block;
  return is_added_to && wants_copies(demands) && bytes <= limits.shared_bytes * 2 / 5 ? bytes : 0;
}

/// The rows of all the running tiles should stay in the cache from one product to the next.
std::size_t tile_for(const Demands& demands, std::size_t running_blocks, const DeviceLimits& limits) {
  // Threads add in no fixed order.
  if (demands.leaf_length != 0 && demands.adds_by_thread) return 1;
  const std::size_t fitting = limits.cache_bytes * 3 / 4 / running_blocks / std::max<std::size_t>(demands.row_bytes, 1);
  const std::size_t enough = demands.leaf_length != 0
                                 ? demands.leaf_length
                                 : round_up(parts_in(demands.elements, limits.processors), warp_threads);
  return std::min({std::bit_floor(std::max<std::size_t>(fitting, 1)), enough, std::size_t{block_threads}});
}

} // namespace

Grid choose_grid(const Demands& demands, const Kernel& kernel, const Gpu& gpu) {
  Grid grid{};
  grid.shared_bytes = shared_bytes_for(demands, gpu.limits);
  constexpr unsigned most_with_rows = 4;
  const unsigned resident = std::max(1U, kernel.code.blocks_per_processor(grid.shared_bytes));
  const std::size_t running =
      std::size_t{gpu.limits.processors} * (demands.row_bytes > 0 ? std::min(resident, most_with_rows) : resident);
  const std::size_t budget = gpu.room() / 2, slots_that_fit = budget / std::max<std::size_t>(demands.slot_bytes, 1);
  std::size_t tile = tile_for(demands, running, gpu.limits);

  if (demands.leaf_length != 0) {
    const std::size_t leaf_bytes =
        demands.total_count * sizeof(double) + demands.slot_bytes * (demands.keeps_slots ? demands.leaf_length : tile);
    constexpr std::size_t most_leaves = 4096;
    grid.per_block = demands.leaf_length;
    grid.batch =
        grid.per_block * std::clamp<std::size_t>(budget / std::max<std::size_t>(leaf_bytes, 1), 1, most_leaves);
  } else {
    grid.batch = demands.keeps_slots ? std::max<std::size_t>(slots_that_fit, 1) : demands.elements;
  }
  grid.batch =
      demands.fixed_batch != 0 ? demands.fixed_batch : std::min({grid.batch, demands.elements, demands.longest_batch});

  if (demands.leaf_length == 0) {
    std::size_t blocks = running;
    if (!demands.keeps_slots) {
      tile = std::clamp<std::size_t>(slots_that_fit, 1, tile);
      blocks = std::clamp<std::size_t>(slots_that_fit / tile, 1, running);
    }
    grid.per_block = round_up(parts_in(grid.batch, blocks), tile);
  }
  grid.tile = static_cast<unsigned>(tile);
  grid.blocks = parts_in(grid.batch, grid.per_block);
  grid.slots = demands.keeps_slots ? grid.batch : grid.blocks * tile;
  if (grid.slots > warp_threads) grid.slots = round_up(grid.slots, warp_threads);
  grid.copies = wants_copies(demands) ? grid.blocks : 1;
  return grid;
}

} // namespace shardgrad::detail
