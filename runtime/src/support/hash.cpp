#include <shardgrad/support/hash.h>

#include <cstring>

namespace shardgrad::detail {
namespace {

std::uint64_t word_at(const std::byte* bytes, std::size_t index) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes + index * sizeof word, sizeof word);
  return word;
}

} // namespace

void Hash::add_bytes(const void* bytes, std::size_t size) {
  constexpr std::size_t word = sizeof(std::uint64_t), stripe = 8 * word;
  const auto* next = static_cast<const std::byte*>(bytes);
  add(size);
  if (size >= stripe) {
    // Four chains, so that no multiplication waits for the one before.
    std::uint64_t a = 0, b = 0, c = 0, d = 0;
    for (; size >= stripe; size -= stripe, next += stripe) {
      a = mix(word_at(next, 0), word_at(next, 1), a);
      b = mix(word_at(next, 2), word_at(next, 3), b);
      c = mix(word_at(next, 4), word_at(next, 5), c);
      d = mix(word_at(next, 6), word_at(next, 7), d);
    }
    for (const std::uint64_t chain : {a, b, c, d}) add(chain);
  }
  for (; size >= word; size -= word, next += word) add(word_at(next, 0));
  std::uint64_t rest = 0;
  if (size > 0) std::memcpy(&rest, next, size);
  add(rest);
}

} // namespace shardgrad::detail
