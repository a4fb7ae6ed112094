// What a launcher says about a job that runs without MPI.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace shardgrad::detail {

struct Launch {
  int rank = 0;
  int ranks = 1;
  /// Where rank 0 awaits the others.
  std::string master;
  std::uint16_t port = 0;
  /// Of the job's name, and of the binary, which is 0 if it may differ between ranks.
  std::uint64_t job = 0, binary = 0;
  std::chrono::seconds join_timeout{}, silence_timeout{};
};

/// Throws std::invalid_argument, naming a variable that is missing or makes no sense.
Launch launch_from_environment(bool same_binary);

} // namespace shardgrad::detail
