#pragma once

#include <shardgrad/ad/memory.h>

#include <vector>

namespace shardgrad::detail {

enum class Fill : bool { nothing, zeros };

/// Memory that is handed out in order, and taken back all at once or back to a mark. It keeps its blocks for reuse.
class Arena {
public:
  struct Mark {
    std::size_t blocks = 0;
    std::byte *next = nullptr, *end = nullptr;
    std::size_t taken = 0; // unlike `used`, this does not depend on the blocks that earlier calls left
  };

  /// Whether it makes sure, before it takes a block, that the rest of the program has room left.
  bool checks_room = false;

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Aligned to 16 bytes, and to a cache line if it is as long as one. Never null.
  void* allocate(std::size_t bytes, Fill fill) {
    const auto alignment = std::uintptr_t{bytes < 32 ? 16U : 64U};
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(at_.next) & (alignment - 1);
    std::byte* const memory =
        bytes + padding < static_cast<std::size_t>(at_.end - at_.next) ? at_.next + padding : next_block(bytes);
    // One byte more, so that a pointer past the end of one allocation is not in the next.
    at_.next = memory + bytes + 1;
    at_.taken += bytes;
    if (fill == Fill::zeros) std::memset(memory, 0, bytes);
    return memory;
  }

  void* allocate(std::size_t bytes, Fill fill, std::align_val_t alignment) {
    if (alignment <= ordinary_alignment) return allocate(bytes, fill);
    std::size_t room = bytes + static_cast<std::size_t>(alignment);
    void* memory = allocate(room, fill);
    return std::align(static_cast<std::size_t>(alignment), bytes, memory, room);
  }

  Mark mark() const { return at_; }
  void rewind(const Mark& mark) { at_ = mark; }
  /// Only while nothing is handed out.
  void move_to_huge_pages();
  std::size_t used() const;
  std::size_t capacity() const;

private:
  struct Block {
    std::byte* memory;
    std::size_t size;
  };

  std::byte* next_block(std::size_t bytes);

  Mark at_;
  std::vector<Block> blocks_;
};

} // namespace shardgrad::detail
