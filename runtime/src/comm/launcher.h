#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// How many ranks a launcher started, going by the environment it left: 1 if there was none.
std::size_t launched_ranks();

} // namespace shardgrad::detail
