#include <shardgrad/ad/headroom.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <stdexcept>

namespace shardgrad::detail {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20;

std::atomic<std::size_t> held_bytes = 0;
/// How much more may be granted before the system is asked again.
std::atomic<std::int64_t> unasked_bytes = 0;

} // namespace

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
