#include "support/environment.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace shardgrad::detail {

std::size_t count_from_environment(const char* name) {
  std::size_t count = 0;
  if (const char* const text = std::getenv(name)) std::from_chars(text, text + std::strlen(text), count);
  return count;
}

std::size_t launched_ranks() {
  // Slurm's comes last, because mpirun starts its own daemons as a job step.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const std::size_t count = count_from_environment(name)) return count;
  return 1;
}

std::size_t launched_on_this_machine() {
  return std::max(count_from_environment("OMPI_COMM_WORLD_LOCAL_SIZE"), count_from_environment("MPI_LOCALNRANKS"));
}

std::optional<std::size_t> rank_on_machine() {
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK", "SLURM_LOCALID"})
    if (std::getenv(name)) return count_from_environment(name);
  return std::nullopt;
}

} // namespace shardgrad::detail
