#include "exec/survey.h"

#include "support/environment.h"
#include "support/process.h"
#include "transport/collectives.h"

#include <unistd.h>

#include <algorithm>

namespace shardgrad::detail {

Survey::Survey(Communicator& comm) : sites_(comm.size()) {
  if (comm.size() > 1) mine_ = {machine_fingerprint(), host_fingerprint(), {}};
  sched_getaffinity(0, sizeof mine_.cores, &mine_.cores);
  Bytes all;
  all.append(&mine_, sizeof mine_);
  all_concatenate(comm, all);
  Reader(all.view()).read(sites_.data(), sites_.size() * sizeof(Site));
}

std::vector<std::uint64_t> Survey::hosts() const {
  std::vector<std::uint64_t> hosts(sites_.size());
  std::ranges::transform(sites_, hosts.begin(), &Site::host);
  return hosts;
}

int Survey::ranks_sharing_cores() const {
  int sharing = 0;
  for (Site site : sites_) {
    CPU_AND(&site.cores, &site.cores, &mine_.cores);
    sharing += site.machine == mine_.machine && CPU_COUNT(&site.cores) > 0;
  }
  // Unbound ranks also share with those outside this context, which only the launcher has counted.
  if (CPU_COUNT(&mine_.cores) == sysconf(_SC_NPROCESSORS_ONLN))
    sharing = std::max(sharing, static_cast<int>(launched_on_this_machine()));
  return std::max(sharing, 1);
}

} // namespace shardgrad::detail
