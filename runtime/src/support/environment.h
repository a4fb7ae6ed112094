// What the user and the launcher say through environment variables.
#pragma once

#include <cstddef>

namespace shardgrad::detail {

/// The whole number that an environment variable starts with, or 0.
std::size_t count_from_environment(const char* name);

/// How many ranks a launcher started: 1 if there was none.
std::size_t launched_ranks();
/// How many of them it started on this machine, or 0 if it does not say.
std::size_t launched_on_this_machine();

} // namespace shardgrad::detail
