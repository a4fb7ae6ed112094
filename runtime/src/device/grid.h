// How a rank's elements are dealt to batches, blocks and threads.
#pragma once

#include "device/gpu.h"

namespace shardgrad::detail {

struct Demands {
  std::size_t elements, total_count;
  std::size_t leaf_length; // 0 unless the sums must be reproducible
  std::size_t slot_bytes;
  std::size_t row_bytes;       // that an element reads more than once
  bool adds_by_thread;         // to totals
  bool adds_by_block;          // to totals, in a product
  bool keeps_slots;            // from one launch to another
  std::size_t longest_batch;   // that it can use
  std::size_t fixed_batch = 0; // of the run that it resumes
};

struct Grid {
  std::size_t batch; // elements in one launch
  std::size_t per_block, blocks, slots;
  unsigned tile;
  std::size_t copies; // of the totals: one, or one for each block
  std::size_t shared_bytes;
};

Grid choose_grid(const Demands& demands, const Kernel& kernel, const Gpu& gpu);

} // namespace shardgrad::detail
