#include "device/windows.h"

#include <algorithm>
#include <cstring>

namespace shardgrad::detail {

Windows::Windows(const Kernel& kernel, std::span<const Word> inputs, const KnownMemory& known,
                 std::span<const SummedMemory> summed, std::size_t first_total)
    : known_(known) {
  for (const auto& [extent, of_floats] : summed) {
    totals_[of_floats].push_back({extent.first, extent.bytes, first_total, true});
    first_total += extent.bytes / (of_floats ? sizeof(float) : sizeof(double));
  }
  for (std::vector<Window>& each : totals_) std::ranges::sort(each, {}, &Window::first);

  using Use = Kernel::Use;
  const auto total_for = [&](const Use& use) {
    return use.kind == Use::add ? total_at(inputs[use.input], use.scalar_size == sizeof(float)) : nullptr;
  };
  for (const Use& use : kernel.uses)
    if (use.kind != Use::array && !total_for(use))
      want(inputs[use.input], use.kind == Use::write || use.kind == Use::add, use.kind == Use::follow);
  while (!to_follow_.empty()) {
    const Extent* const next = to_follow_.back();
    to_follow_.pop_back();
    follow_pointers_in(*next);
  }

  for (auto& [mirror, each] : shards_)
    placed_[mirror] = {mirror->extent.first, mirror->extent.bytes, each.mirror->buffer().place()};
  for (const auto& [extent, buffer] : written_) {
    placed_[extent] = {extent->first, extent->bytes, buffer.place()};
    read_.erase(extent);
  }
  std::vector<Extent> extents;
  for (const Extent* each : read_) extents.push_back(*each);
  std::vector<Window> uploaded;
  packed_ = upload_packed(extents, uploaded);
  for (auto window = uploaded.begin(); const Extent* each : read_) placed_[each] = *window++;

  for (const Use& use : kernel.uses) {
    const std::shared_ptr<Mirror> mirror = mirror_at(inputs[use.input]);
    const auto found = placed_.find(mirror ? static_cast<const void*>(mirror.get()) : known.find(inputs[use.input]));
    direct.push_back(total_for(use)                                     ? *total_for(use)
                     : use.kind != Use::array && found != placed_.end() ? found->second
                                                                        : Window());
  }
  if (kernel.finds_windows) make_tables();
}

const Window* Windows::total_at(Word address, bool is_float) const {
  const std::vector<Window>& all = totals_[is_float];
  const auto after = std::ranges::upper_bound(all, address, {}, &Window::first);
  return after != all.begin() && address - after[-1].first <= after[-1].bytes ? &after[-1] : nullptr;
}

void Windows::want(Word address, bool writes, bool follows) {
  if (const std::shared_ptr<Mirror> mirror = mirror_at(address)) {
    shards_.try_emplace(mirror.get(), Shards{mirror}).first->second.is_written |= writes;
  } else if (const Extent* const extent = known_.find(address)) {
    if (!writes) read_.insert(extent);
    else written_.try_emplace(extent, extent->bytes);
    if (follows && extent->holds_pointers && followed_.insert(extent).second) to_follow_.push_back(extent);
  }
}

// Any word that is the address of known memory counts as a pointer. One that only looks so costs a needless copy.
void Windows::follow_pointers_in(const Extent& extent) {
  constexpr Word lowest_address = 4096, highest_address = Word{1} << 57;
  for (Word at = round_up(extent.first, sizeof(Word)); at + sizeof(Word) <= extent.end(); at += sizeof(Word)) {
    Word address = 0;
    std::memcpy(&address, extent.data() + (at - extent.first), sizeof address);
    if (address < lowest_address || address > highest_address) continue;
    const Extent* const target = known_.find(address);
    const bool is_only_added_to =
        target && !target->holds_pointers && (total_at(address, false) || total_at(address, true));
    if (!is_only_added_to) want(address, false, true);
  }
}

void Windows::make_tables() {
  std::vector<Window> entries = totals_[0];
  entries.insert(entries.end(), totals_[1].begin(), totals_[1].end());
  const std::size_t summed = entries.size();
  for (const auto& [source, window] : placed_) entries.push_back(window);
  std::ranges::sort(std::span(entries).subspan(summed), {},
                    [](const Window& each) { return std::pair(each.first, each.bytes); });
  table_entries_ = Buffer(entries);

  const Window* const first = table_entries_.data<Window>();
  std::vector<WindowTable> tables{
      {first, totals_[0].size()}, {first + totals_[0].size(), totals_[1].size()}, {first + summed, placed_.size()}};
  for (auto& [mirror, each] : shards_)
    if (const WindowTable parts = each.mirror->parts(); parts.count > 0) tables.push_back(parts);
  tables_ = Buffer(tables);
}

void Windows::begin() {
  Gpu& gpu = *Gpu::opened();
  for (auto& [mirror, each] : shards_) {
    // A container is written afresh, but a shadow is added to, and the device has the only copy.
    if (each.is_written && mirror->changes && mirror->is_only_on_device() && !each.before) {
      each.before = Buffer(mirror->extent.bytes);
      gpu.backend.copy(each.before.data(), each.mirror->buffer().data(), each.before.size());
    }
    each.mirror->put_on_device();
  }
  for (const auto& [extent, buffer] : written_) gpu.upload(buffer.data(), extent->data(), extent->bytes);
}

void Windows::undo() {
  for (auto& [mirror, each] : shards_) {
    if (each.before) Gpu::opened()->backend.copy(each.mirror->buffer().data(), each.before.data(), each.before.size());
    else if (each.is_written) each.mirror->note_spoilt();
  }
}

void Windows::commit() {
  for (auto& [mirror, each] : shards_)
    if (each.is_written) each.mirror->note_written();
  for (const auto& [extent, buffer] : written_) Gpu::opened()->download(extent->data(), buffer.data(), extent->bytes);
}

} // namespace shardgrad::detail
