#include <shardgrad/ad/headroom.h>

#include "support/control_groups.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>

#include <sys/resource.h>

namespace shardgrad::detail {
namespace {

constexpr std::size_t kilobyte = 1024, megabyte = kilobyte * kilobyte;

std::atomic<std::size_t> held_bytes = 0;
/// How much more may be granted before the system is asked again.
std::atomic<std::int64_t> unasked_bytes = 0;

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

void note_held(std::size_t bytes) { held_bytes += bytes; }
void note_freed(std::size_t bytes) { held_bytes -= bytes; }

bool has_room_for(std::size_t bytes) {
  // A small tape is not to blame for a full machine.
  const std::size_t wanted = held_bytes + bytes;
  if (wanted < 4 * megabyte) return true;
  if (bytes < 64 * megabyte && (unasked_bytes -= static_cast<std::int64_t>(bytes)) >= 0) return true;

  const auto [total, free] = tightest_memory_limit();
  const std::size_t needed = bytes + std::min(total / 8, wanted / 2);
  // Other ranks, and the containers that tapes keep alive, draw on the same memory in the meantime.
  unasked_bytes = free < needed ? 0 : static_cast<std::int64_t>(std::min((free - needed) / 16, 64 * megabyte));
  return free >= needed;
}

std::size_t growth_from(std::size_t capacity, std::size_t least) {
  return std::max({least, std::min(capacity, megabyte), capacity / 8});
}

void throw_out_of_memory() {
  throw std::runtime_error("shardgrad: the values saved for the reverse pass do not fit in memory; put SG_CHECKPOINT() "
                           "before the longest loop");
}

} // namespace shardgrad::detail
