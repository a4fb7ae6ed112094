#pragma once

#include <shardgrad/ad/tape.h>

#include <bit>
#include <cstdint>

namespace shardgrad::detail {

/// The heap of one element or tile. Its memory comes from the tape, and what is released serves later requests.
class Pool {
public:
  explicit Pool(Tape& tape) : tape_(tape) {}

  void* allocate(std::size_t count, std::size_t size, Fill fill = Fill::nothing) {
    const std::size_t bytes = byte_count(count, size);
    const auto power = static_cast<unsigned>(std::bit_width(bytes));
    Header* header = first_free(power);
    if (header) free_[power] = header->next;
    else header = ::new (tape_.reserve(1, sizeof(Header) + (std::size_t{1} << power) - 1)) Header{nullptr, power};
    if (fill == Fill::zeros) std::memset(static_cast<void*>(header + 1), 0, bytes);
    return header + 1;
  }

  void release(void* memory) {
    if (!memory) return;
    Header* const header = as<Header>(memory) - 1;
    header->next = first_free(header->power);
    free_[header->power] = header;
    started_ |= std::uint64_t{1} << header->power;
  }

private:
  /// In front of a block of 2^power - 1 bytes, which it keeps aligned for tiles.
  struct alignas(64) Header {
    Header* next;
    unsigned power;
  };

  Header* first_free(unsigned power) const { return (started_ >> power & 1U) != 0 ? free_[power] : nullptr; }

  Tape& tape_;
  /// Which lists have been set. Clearing them all would cost more than a small element does.
  std::uint64_t started_ = 0;
  Header* free_[64];
};

} // namespace shardgrad::detail
