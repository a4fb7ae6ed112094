// What the user and the launcher say through environment variables.
#pragma once

#include <cstddef>
#include <optional>

namespace shardgrad::detail {

/// The whole number that an environment variable starts with, or 0.
std::size_t count_from_environment(const char* name);

/// How many ranks a launcher started: 1 if there was none.
std::size_t launched_ranks();
/// How many of them it started on this machine, or 0 if it does not say.
std::size_t launched_on_this_machine();
/// Which of those this process is, if the launcher says.
std::optional<std::size_t> rank_on_machine();

} // namespace shardgrad::detail
