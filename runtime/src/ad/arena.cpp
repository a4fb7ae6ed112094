#include "support/huge_pages.h"

#include <shardgrad/ad/arena.h>
#include <shardgrad/ad/headroom.h>
#include <shardgrad/support/bytes.h>

#include <algorithm>
#include <cstdlib>
#include <malloc.h>
#include <stdexcept>

namespace shardgrad::detail {

void throw_too_long() { throw std::length_error("shardgrad: cannot create an array this long"); }

Arena::~Arena() {
  note_freed(capacity());
  for (const Block& block : blocks_) std::free(block.memory);
}

std::byte* Arena::next_block(std::size_t bytes) {
  constexpr std::size_t smallest = 4096, largest_step = std::size_t{1} << 26;
  const auto unused = blocks_.begin() + static_cast<std::ptrdiff_t>(at_.blocks);
  const auto fitting = std::find_if(unused, blocks_.end(), [&](const Block& block) { return block.size > bytes; });
  if (fitting != blocks_.end()) {
    std::iter_swap(unused, fitting);
  } else {
    const std::size_t size = std::max(bytes + 1, std::min(growth_from(capacity(), smallest), largest_step));
    void* const memory = !checks_room || has_room_for(size)
                             ? std::aligned_alloc(cache_line, (size / cache_line + 1) * cache_line)
                             : nullptr;
    if (!memory) throw_out_of_memory();
    note_held(size);
    blocks_.insert(unused, {as<std::byte>(memory), size});
  }
  const Block& block = blocks_[at_.blocks];
  at_ = {at_.blocks + 1, block.memory, block.memory + block.size, at_.taken};
  return block.memory;
}

// Blocks that came by degrees lie on small pages, and a sweep that streams through them waits for their translations.
void Arena::move_to_huge_pages() {
  const std::size_t held = capacity(), size = (held / huge_page + 1) * huge_page;
  if (blocks_.size() < 2 || held < 2 * huge_page) return;
  void* const memory = std::aligned_alloc(huge_page, size);
  if (!memory) return;
  prefer_huge_pages(memory, size);
  for (const Block& block : blocks_) std::free(block.memory);
  malloc_trim(0); // or the old blocks' pages would stay beside the new ones
  blocks_ = {{as<std::byte>(memory), size}};
  note_held(size - held);
}

std::size_t Arena::used() const {
  std::size_t total = 0;
  for (std::size_t k = 0; k < at_.blocks; ++k) total += blocks_[k].size;
  return total - static_cast<std::size_t>(at_.end - at_.next);
}

std::size_t Arena::capacity() const {
  std::size_t total = 0;
  for (const Block& block : blocks_) total += block.size;
  return total;
}

} // namespace shardgrad::detail
