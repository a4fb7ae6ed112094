// In memory a table's cells lie one after another, row after row, and a zero byte ends each.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace shardgrad::detail {

/// The text is searched in blocks of this size, and that much can be read after its end.
inline constexpr std::size_t cell_block = 64;

constexpr std::uint64_t in_each_byte(std::uint8_t byte) { return byte * 0x0101010101010101U; }

/// How many cells end in each block, which lets a cursor skip blocks without reading them.
inline std::vector<std::uint8_t> count_cell_ends(std::span<const char> text) {
  std::vector<std::uint8_t> counts((text.size() + cell_block - 1) / cell_block);
  for (std::size_t block = 0; block < counts.size(); ++block) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < cell_block; ++i) count += text.data()[block * cell_block + i] == 0;
    counts[block] = count;
  }
  return counts;
}

/// Walks forward through the cells. It finds all the ends in a block at once, so the processor need not finish one cell
/// before it starts the next, nor predict their lengths.
class CellCursor {
public:
  CellCursor(const char* text, const std::uint8_t* end_counts)
      : cell_(text), block_(text), end_count_(end_counts), ends_(ends_in(text)) {}

  /// How many cells are behind it.
  std::size_t index() const { return index_; }

  std::string_view peek() {
    while (ends_ == 0) [[unlikely]] {
      skip_block();
      ends_ = ends_in(block_);
    }
    return {cell_, block_ + static_cast<unsigned>(std::countr_zero(ends_))};
  }

  std::string_view take() {
    const std::string_view cell = peek();
    cell_ = cell.data() + cell.size() + 1;
    ends_ &= ends_ - 1;
    ++index_;
    return cell;
  }

  void skip_to(std::size_t index) {
    if (index == index_) return;
    if (const std::size_t after_block = index_ + std::popcount(ends_); after_block < index) {
      index_ = after_block;
      for (skip_block(); index_ + *end_count_ < index; skip_block()) index_ += *end_count_;
      ends_ = ends_in(block_);
    }
    for (; index_ + 1 < index; ++index_) ends_ &= ends_ - 1;
    take();
  }

private:
  static std::uint64_t ends_in(const char* block) {
    std::uint64_t ends = 0;
    for (std::size_t i = 0; i < cell_block; i += 8) {
      std::uint64_t word;
      std::memcpy(&word, block + i, sizeof word);
      const std::uint64_t zeros = ~(((word & in_each_byte(0x7f)) + in_each_byte(0x7f)) | word) & in_each_byte(0x80);
      ends |= zeros * 0x0002040810204081U >> 56 << i; // The product lines the bytes' top bits up in its highest byte.
    }
    return ends;
  }

  void skip_block() {
    block_ += cell_block;
    ++end_count_;
  }

  std::size_t index_ = 0;
  const char* cell_;
  const char* block_;
  const std::uint8_t* end_count_;
  std::uint64_t ends_; // A bit for each end that is still ahead in the block.
};

} // namespace shardgrad::detail
