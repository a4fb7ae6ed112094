#include "device/mirrors.h"

#include <shardgrad/data/storage.h>

#include <algorithm>
#include <cstring>

namespace shardgrad::detail {

std::atomic<std::size_t> arrays_away = 0;

namespace {

struct Mirrors {
  /// Borrowed containers may overlap. Of those that start together, the longest comes last.
  std::map<std::pair<std::uintptr_t, std::size_t>, std::shared_ptr<Mirror>> by_place;
  std::size_t drop_dead_at = 64;
};

Mirrors& mirrors() {
  static Mirrors& all = *new Mirrors;
  return all;
}

bool is_away(Mirror::State state) { return state != Mirror::State::on_host && state != Mirror::State::on_both; }

} // namespace

Mirror::Mirror(const Extent& extent, std::weak_ptr<const void> owner, State state, ListParts list_parts)
    : extent(extent), changes(state == State::zeros), owner_(std::move(owner)), list_parts_(list_parts) {
  move_to(state);
}

void Mirror::move_to(State state) {
  if (is_away(state) != is_away(state_)) is_away(state) ? ++arrays_away : --arrays_away;
  state_ = state;
}

const Buffer& Mirror::buffer() {
  if (!buffer_) buffer_ = Buffer(extent.bytes);
  return buffer_;
}

void Mirror::put_on_device() {
  Gpu& gpu = *Gpu::opened();
  if (state_ == State::zeros) gpu.backend.clear(buffer().data(), extent.bytes);
  if (state_ != State::on_host) return;
  gpu.upload(buffer().data(), extent.data(), extent.bytes);
  // The host does not say when it changes a shadow that it holds, so only a container stays on both.
  if (!changes) move_to(State::on_both);
}

void Mirror::clear() {
  move_to(State::zeros);
  host_needs_clearing_ = true;
  buffer_ = {};
}

void Mirror::put_on_host() {
  if (!is_away(state_)) return;
  const std::shared_ptr<const void> alive = owner_.lock();
  const bool has_contents = is_only_on_device() && !is_dead();
  if (has_contents) Gpu::opened()->download(extent.data(), buffer_.data(), extent.bytes);
  if (state_ == State::zeros && host_needs_clearing_ && alive) std::memset(extent.data(), 0, extent.bytes);
  move_to(has_contents && !changes ? State::on_both : State::on_host);
}

WindowTable Mirror::parts() {
  if (list_parts_ && !has_parts_) {
    put_on_host();
    std::vector<Extent> parts;
    list_parts_(extent.data(), extent.bytes, parts);
    std::ranges::sort(parts, {}, &Extent::first);
    std::vector<Window> windows;
    parts_ = upload_packed(parts, windows);
    part_windows_ = Buffer(windows);
    has_parts_ = true;
  }
  return {part_windows_.data<Window>(), part_windows_.size() / sizeof(Window)};
}

void add_mirror(const Extent& extent, const std::shared_ptr<const void>& owner, Mirror::State state,
                ListParts list_parts) {
  if (extent.bytes == 0) return;
  if (mirrors().by_place.size() >= mirrors().drop_dead_at) drop_dead_mirrors();
  std::shared_ptr<Mirror>& mirror = mirrors().by_place[{extent.first, extent.bytes}];
  if (!mirror || mirror->is_dead()) mirror = std::make_shared<Mirror>(extent, owner, state, list_parts);
  else if (list_parts) mirror->expect_parts(list_parts);
}

std::shared_ptr<Mirror> mirror_at(std::uintptr_t address) {
  auto& all = mirrors().by_place;
  for (auto after = all.upper_bound({address, SIZE_MAX}); after != all.begin(); after = all.erase(std::prev(after)))
    if (const std::shared_ptr<Mirror>& nearest = std::prev(after)->second; !nearest->is_dead())
      return address < nearest->extent.end() ? nearest : nullptr;
  return nullptr;
}

void drop_dead_mirrors() {
  std::erase_if(mirrors().by_place, [](const auto& entry) { return entry.second->is_dead(); });
  mirrors().drop_dead_at = 2 * mirrors().by_place.size() + 64;
}

std::shared_ptr<void> zeros_on_device(std::size_t bytes) {
  std::shared_ptr<void> memory = allocate_shards(bytes, 1);
  const std::lock_guard lock(Gpu::opened()->mutex);
  add_mirror(extent_of(memory.get(), bytes, false), memory, Mirror::State::zeros);
  clear_on_device(memory.get(), bytes);
  return memory;
}

void clear_on_device(const void* place, std::size_t bytes) {
  const std::lock_guard lock(Gpu::opened()->mutex);
  if (bytes > 0) mirror_at(reinterpret_cast<std::uintptr_t>(place))->clear();
}

void fetch_from_device(const void* place) {
  const Gpu::Lock lock(*Gpu::opened());
  if (const auto mirror = mirror_at(reinterpret_cast<std::uintptr_t>(place))) mirror->put_on_host();
}

void fetch_all_from_device() {
  const Gpu::Lock lock(*Gpu::opened());
  drop_dead_mirrors();
  for (const auto& [place, mirror] : mirrors().by_place) mirror->put_on_host();
}

Buffer upload_packed(std::span<const Extent> extents, std::vector<Window>& windows) {
  const auto room_for = [](const Extent& extent) { return round_up(extent.bytes, sizeof(Word)); };
  std::size_t bytes = 0;
  for (const Extent& extent : extents) bytes += room_for(extent);
  Buffer packed(bytes);

  // Copying a long extent twice would cost more than a transfer of its own.
  constexpr std::size_t longest_staged = std::size_t{1} << 18, most_staged = std::size_t{1} << 24;
  std::vector<std::byte> staged;
  std::size_t end = 0;
  const auto flush = [&] {
    Gpu::opened()->upload(packed.data() + end - staged.size(), staged.data(), staged.size());
    staged.clear();
  };
  for (const Extent& extent : extents) {
    if (extent.bytes > longest_staged || staged.size() > most_staged) flush();
    if (extent.bytes > longest_staged) {
      Gpu::opened()->upload(packed.data() + end, extent.data(), extent.bytes);
    } else {
      staged.insert(staged.end(), extent.data(), extent.data() + extent.bytes);
      staged.resize(round_up(staged.size(), sizeof(Word)));
    }
    windows.push_back({extent.first, extent.bytes, packed.place() + end});
    end += room_for(extent);
  }
  flush();
  return packed;
}

} // namespace shardgrad::detail
