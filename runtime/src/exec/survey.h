// Where each rank runs.
#pragma once

#include "transport/communicator.h"

#include <sched.h>

#include <vector>

namespace shardgrad::detail {

class Survey {
public:
  /// Collective.
  explicit Survey(Communicator& comm);

  /// For each rank, a number that those on its host share.
  std::vector<std::uint64_t> hosts() const;
  /// How many ranks may run on the cores that this one may.
  int ranks_sharing_cores() const;

private:
  struct Site {
    std::uint64_t machine, host;
    cpu_set_t cores;
  };

  Site mine_{};
  std::vector<Site> sites_;
};

} // namespace shardgrad::detail
