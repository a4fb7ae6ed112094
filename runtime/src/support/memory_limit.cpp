#include "support/control_groups.h"

#include <shardgrad/support/memory_limit.h>

#include <sys/resource.h>

#include <algorithm>
#include <limits>

namespace shardgrad::detail {
namespace {

constexpr std::size_t kilobyte = 1024;

void tighten(MemoryLimit& limit, std::size_t total, std::size_t used) {
  if (const std::size_t free = total - std::min(total, used); free < limit.free) limit = {total, free};
}

/// What one version of control groups calls things.
struct GroupFiles {
  const char *limit, *usage, *active_cache, *inactive_cache;
};

constexpr GroupFiles group_versions[] = {
    {"/memory.max", "/memory.current", "active_file", "inactive_file"},
    {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_active_file", "total_inactive_file"}};

// Cached files count as used, but give way when memory is short.
void tighten_by_group(MemoryLimit& limit, const std::string& folder, const GroupFiles& files) {
  const auto total = number_in(folder + files.limit);
  if (!total) return;
  const std::size_t used = number_in(folder + files.usage).value_or(0);
  const std::size_t cached = number_in(folder + "/memory.stat", files.active_cache).value_or(0) +
                             number_in(folder + "/memory.stat", files.inactive_cache).value_or(0);
  tighten(limit, *total, used - std::min(used, cached));
}

} // namespace

MemoryLimit tightest_memory_limit(const std::string& root) {
  MemoryLimit limit{std::numeric_limits<std::size_t>::max(), std::numeric_limits<std::size_t>::max()};
  const std::string machine = root + "/proc/meminfo";
  if (const auto total = number_in(machine, "MemTotal:"), free = number_in(machine, "MemAvailable:"); total && free)
    limit = {*total * kilobyte, *free * kilobyte};

  for (const auto& [resource, label] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}})
    if (rlimit own{}; getrlimit(resource, &own) == 0 && own.rlim_cur != RLIM_INFINITY)
      tighten(limit, own.rlim_cur, number_in(root + "/proc/self/status", label).value_or(0) * kilobyte);

  for (const std::string& folder : control_groups("memory", root))
    for (const GroupFiles& files : group_versions) tighten_by_group(limit, folder, files);
  return limit;
}

} // namespace shardgrad::detail
