#pragma once

#include "command_line.h"

namespace shardgrad::launcher {

/// Runs this host's ranks until all have ended, and returns the status of the first that failed, or 0.
int run_job(Plan plan);

} // namespace shardgrad::launcher
