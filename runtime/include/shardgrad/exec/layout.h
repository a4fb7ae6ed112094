#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace shardgrad {

class Layout;

namespace detail {

/// How `size` elements are cut into one contiguous part for each rank.
struct Partition {
  std::size_t size = 0;
  /// The elements in one block of a reproducible sum.
  std::size_t block = 1;
  /// Without `starts`, whole units of this many elements are dealt evenly, and the first parts get one more.
  std::size_t unit = 1;
  /// Where each part starts, followed by `size`.
  std::shared_ptr<const std::vector<std::size_t>> starts;
  int parts = 1;
  int my_part = 0;
  /// Made inside a body: this rank holds every element, and operations on it do not communicate.
  bool rank_local = true;
  /// Every part starts at a multiple of `block`.
  bool aligned = true;

  /// `part` may be `parts`, which gives `size`.
  std::size_t start(int part) const;
  std::size_t count(int part) const { return start(part + 1) - start(part); }
  int owner(std::size_t index) const;
};

inline const Partition& partition_of(const Layout& layout);

} // namespace detail

/// Which elements of a sharded value each rank holds.
class Layout {
public:
  Layout() = default;
  explicit Layout(detail::Partition partition);
  Layout(const Layout&) = default;
  Layout(Layout&&) = default;
  Layout& operator=(const Layout&) = default;
  Layout& operator=(Layout&&) = default;
  [[gnu::noinline]] ~Layout() = default; // Every operation destroys some, and this is slow to compile.

  std::size_t size() const { return partition_.size; }
  /// The index of this rank's first element.
  std::size_t offset() const { return offset_; }
  std::size_t local_size() const { return local_size_; }

  bool operator==(const Layout& other) const;

private:
  friend const detail::Partition& detail::partition_of(const Layout& layout);

  detail::Partition partition_;
  std::size_t offset_ = 0;
  std::size_t local_size_ = 0;
};

namespace detail {

inline const Partition& partition_of(const Layout& layout) { return layout.partition_; }

/// The default layout. It costs the same for any number of ranks, and is rank-local inside a body.
Layout even_layout(std::size_t size);
/// `starts` holds each rank's offset, followed by the size.
Layout layout_from_starts(std::vector<std::size_t> starts);
/// Collective: each rank holds as many elements as it passes. It is rank-local inside a body.
Layout layout_from_local_size(std::size_t local_size);
/// Every element is on one rank.
Layout layout_on_rank(std::size_t size, int rank);
/// Every rank holds all `size` elements.
Layout layout_on_this_rank(std::size_t size);

/// One element, on rank 0.
Layout root_layout();
/// Throws std::logic_error if the layout belongs to another context, or is used inside a body but made outside.
void require_usable(const Layout& layout);
/// In reproducible mode, the nearest layout whose parts start at block boundaries. Otherwise `layout` itself.
Layout aligned_layout(const Layout& layout, std::size_t shortest_block = 0);

} // namespace detail
} // namespace shardgrad
