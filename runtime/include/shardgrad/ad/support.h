// What the tool's versions of the operations call, besides the public runtime.
#pragma once

#include <shardgrad/ad/complex_values.h>
#include <shardgrad/exec/layout.h>
#include <shardgrad/ops/reduce.h>

namespace shardgrad::detail {

// Unlike Layout's own members, these do not count as values that differ between ranks.
[[gnu::pure]] inline std::size_t first_index(const Layout& layout) { return layout.offset(); }
[[gnu::pure]] inline std::size_t local_count(const Layout& layout) { return layout.local_size(); }

/// The layout that a stage over containers on `layout` runs on.
Layout layout_to_run_on(const Layout& layout);
/// The same, where a reproducible sum has blocks of at least this many elements.
Layout layout_to_sum_on(const Layout& layout, std::size_t shortest_block);

} // namespace shardgrad::detail
