#pragma once

#include <shardgrad/exec/layout.h>
#include <shardgrad/support/bytes.h>

#include <cstddef>

namespace shardgrad::detail {

/// Takes rows that are made on one layout to their places on another. Unlike `reshard`, it needs no second copy of
/// the rows that stay on their rank, which are usually nearly all.
class RowPlacer {
public:
  /// `target` has room for this rank's rows under `to`.
  RowPlacer(const Layout& from, const Layout& to, std::size_t row_bytes, void* target);

  /// Where to write this rank's row `row` under `from`.
  std::byte* place(std::size_t row) {
    if (row < leaving_first_) return leaving_.data() + row * row_bytes_;
    if (row < leaving_first_ + staying_) return target_ + (row - leaving_first_ + arriving_first_) * row_bytes_;
    return leaving_.data() + (row - staying_) * row_bytes_;
  }

  /// Collective: moves the rows that belong to other ranks.
  void finish();

private:
  std::size_t row_bytes_;
  std::byte* target_;
  std::size_t from_count_, to_count_;
  std::size_t staying_ = 0;
  // How many rows come before those that stay, under each layout.
  std::size_t leaving_first_ = 0, arriving_first_ = 0;
  Bytes leaving_;
};

} // namespace shardgrad::detail
