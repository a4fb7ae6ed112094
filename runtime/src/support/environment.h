// What the user and the launcher say through environment variables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace shardgrad::detail {

/// Empty if the variable is not set.
std::string_view text_from_environment(const char* name);
/// The whole number that an environment variable starts with, or 0.
std::size_t count_from_environment(const char* name);
/// Nothing if the variable is empty. Throws std::invalid_argument unless it is a whole number within the bounds.
std::optional<int> number_from_environment(const char* name, int least, int most);

/// What started this process. Where one launcher starts another, it is the inner one.
enum class Launcher : std::uint8_t {
  none,
  mpi,
  /// torchrun, or one that sets SG_TRANSPORT=gloo.
  gloo,
  /// Any other that sets WORLD_SIZE.
  generic,
  /// srun with no MPI plug-in.
  slurm
};
Launcher find_launcher();

/// How many ranks a launcher started: 1 if there was none, or if SG_TRANSPORT is none.
std::size_t launched_ranks();
/// How many of them it started on this machine, or 0 if it does not say.
std::size_t launched_on_this_machine();
/// Which of those this process is, if the launcher says.
std::optional<std::size_t> rank_on_machine();
/// Whether WORLD_SIZE names several ranks, whichever launcher set it.
bool has_ranks_for_gloo();

} // namespace shardgrad::detail
