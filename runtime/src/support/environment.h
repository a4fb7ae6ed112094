#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// The whole number that an environment variable starts with, or 0.
std::size_t count_from_environment(const char* name);

} // namespace shardgrad::detail
