#include "row_placer.h"

#include <shardgrad/data/reshard.h>

#include <algorithm>

namespace shardgrad::detail {

RowPlacer::RowPlacer(const Layout& from, const Layout& to, std::size_t row_bytes, void* target)
    : row_bytes_(row_bytes), target_(static_cast<std::byte*>(target)), from_count_(from.local_size()),
      to_count_(to.local_size()) {
  const std::size_t begin = std::max(from.offset(), to.offset());
  const std::size_t end = std::min(from.offset() + from_count_, to.offset() + to_count_);
  if (begin < end) {
    staying_ = end - begin;
    leaving_first_ = begin - from.offset();
    arriving_first_ = begin - to.offset();
  }
  leaving_.resize((from_count_ - staying_) * row_bytes_);
}

void RowPlacer::finish() {
  // Over all ranks, the rows that leave and the rows that arrive are one sequence, cut in two ways.
  const Layout leaving = layout_from_local_size(from_count_ - staying_);
  const Layout arriving = layout_from_local_size(to_count_ - staying_);
  if (leaving.size() == 0 || row_bytes_ == 0) return;
  Bytes arrived;
  arrived.resize(arriving.local_size() * row_bytes_);
  move_bytes(leaving, arriving, leaving_.data(), arrived.data(), row_bytes_);
  const std::size_t before = arriving_first_ * row_bytes_;
  std::ranges::copy(arrived.view().first(before), target_);
  std::ranges::copy(arrived.view().subspan(before), target_ + before + staying_ * row_bytes_);
}

} // namespace shardgrad::detail
