#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace shardgrad::detail {

/// A 64-bit hash of a sequence of words and blocks. It tells accidents apart at the speed of memory, and is no defence
/// against a chosen input.
class Hash {
public:
  void add(std::uint64_t word) { state_ = mix(word, 0, state_); }
  void add_bytes(const void* bytes, std::size_t size);
  void add_text(std::string_view text) { add_bytes(text.data(), text.size()); }

  std::uint64_t value() const { return state_; }

private:
  /// The two halves of a full product, so that each bit of the result depends on all of the input.
  static std::uint64_t mix(std::uint64_t first, std::uint64_t second, std::uint64_t state) {
    const auto product = static_cast<__uint128_t>(first ^ state ^ 0x9E3779B97F4A7C15) * (second ^ 0xD1B54A32D192ED03);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  std::uint64_t state_ = 0;
};

} // namespace shardgrad::detail
