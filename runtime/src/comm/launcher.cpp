#include "comm/launcher.h"

#include "support/environment.h"

#include <initializer_list>

namespace shardgrad::detail {

std::size_t launched_ranks() {
  // Slurm's comes last, because mpirun starts its own daemons as a job step.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const std::size_t count = count_from_environment(name)) return count;
  return 1;
}

} // namespace shardgrad::detail
