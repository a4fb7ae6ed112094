#include <shardgrad/data/random.h>

#include "support/scramble.h"

#include <algorithm>
#include <array>
#include <bit>

namespace shardgrad {
namespace {

std::uint32_t low(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
std::uint32_t high(std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32); }

/// Salmon, Moraes, Dror and Shaw's Philox4x32-10.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter, std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t a = std::uint64_t{0xD2511F53} * counter[0], b = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {high(b) ^ counter[1] ^ key[0], low(b), high(a) ^ counter[3] ^ key[1], low(a)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return counter;
}

} // namespace

Rng::result_type Rng::operator()() {
  const std::uint64_t block = position_ / 2, word = 2 * (position_ % 2);
  ++position_;
  const auto words = philox({low(block), high(block), low(index_), high(index_)}, {low(seed_), high(seed_)});
  return std::uint64_t{words[word + 1]} << 32 | words[word];
}

namespace detail {

// A Feistel network permutes the next power of four, and is applied again until the result is in range. Halves of
// fewer than three bits would make some orders clearly likelier than others.
Permutation::Permutation(std::size_t size, std::uint64_t seed)
    : size_(size), half_bits_(std::max(3, (static_cast<int>(std::bit_width(size | 1)) + 1) / 2)) {
  Rng rng(seed, ~std::uint64_t{size});
  for (std::uint64_t& key : keys_) key = rng();
}

std::size_t Permutation::operator()(std::size_t index) const {
  const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
  do {
    std::uint64_t left = index >> half_bits_, right = index & mask;
    for (const std::uint64_t key : keys_) {
      left = (left + detail::scramble(right ^ key)) & mask;
      std::swap(left, right);
    }
    index = left << half_bits_ | right;
  } while (index >= size_);
  return index;
}

} // namespace detail
} // namespace shardgrad
