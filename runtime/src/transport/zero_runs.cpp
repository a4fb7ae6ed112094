// The packed form is the message's size, and then each run of words that are not zero, after the length of the gap
// before it and its own length.
#include "transport/zero_runs.h"

#include <shardgrad/support/codec.h>

#include <algorithm>
#include <cstdint>

namespace shardgrad::detail {
namespace {

constexpr std::size_t word_size = sizeof(std::uint64_t);

struct PackedRun {
  std::uint32_t gap, words;
};

class Words {
public:
  explicit Words(std::span<const std::byte> message) : message_(message) {}

  std::size_t size() const { return message_.size() / word_size; }
  const std::byte* at(std::size_t k) const { return message_.data() + k * word_size; }
  bool is_zero(std::size_t k) const { return std::memcmp(at(k), zeros, word_size) == 0; }

  /// The end of the words from `first` on that are all zero, or of which none is.
  std::size_t end_of_run(std::size_t first, bool of_zeros) const {
    std::size_t end = first;
    while (of_zeros && end + std::size(zeros) <= size() && std::memcmp(at(end), zeros, sizeof zeros) == 0)
      end += std::size(zeros);
    const std::size_t limit = of_zeros ? size() : std::min(size(), first + 4096);
    while (end < limit && is_zero(end) == of_zeros) ++end;
    return end;
  }

  /// Calls `visit(gap, first, end)` for each run, while that returns true. Returns whether it always did.
  template <class Visit> bool for_each_run(Visit visit) const {
    for (std::size_t end = 0, first = 0; (first = end_of_run(end, true)) < size();) {
      const std::size_t gap = first - end;
      if (!visit(gap, first, end = end_of_run(first, false))) return false;
    }
    return true;
  }

private:
  static constexpr std::uint64_t zeros[32]{};

  std::span<const std::byte> message_;
};

} // namespace

bool seems_dense(std::span<const std::byte> message) {
  constexpr std::size_t samples = 32;
  // The golden ratio spreads them evenly, and out of step with the rows of any table.
  constexpr std::uint32_t step = 0x9E3779B9;
  const Words words(message);
  std::size_t zeros = 0;
  std::uint32_t fraction = 0;
  for (std::size_t sample = 0; sample < samples && words.size() > 0; ++sample) {
    fraction += step;
    zeros += words.is_zero(static_cast<std::size_t>(static_cast<__uint128_t>(fraction) * words.size() >> 32));
  }
  return zeros < samples / 4;
}

bool is_mostly_zeros(std::span<const std::byte> message) {
  const Words words(message);
  if (message.size() % word_size != 0 || words.size() > UINT32_MAX || seems_dense(message)) return false;
  std::size_t packed = 0;
  return words.for_each_run([&](std::size_t /*gap*/, std::size_t first, std::size_t end) {
    packed += 1 + end - first;
    return packed <= words.size() / 16 + end / 4;
  });
}

void pack_zero_runs(std::span<const std::byte> message, Bytes& packed) {
  const Words words(message);
  encode(packed, message.size());
  words.for_each_run([&](std::size_t gap, std::size_t first, std::size_t end) {
    encode(packed, PackedRun{static_cast<std::uint32_t>(gap), static_cast<std::uint32_t>(end - first)});
    packed.append(words.at(first), (end - first) * word_size);
    return true;
  });
}

std::size_t unpacked_size(const Bytes& packed) { return decoded<std::size_t>(packed); }

void unpack_zero_runs(const Bytes& packed, std::span<std::byte> message) {
  std::memset(message.data(), 0, message.size());
  std::byte* to = message.data();
  for (Reader in(packed.view().subspan(sizeof(std::size_t))); !in.done();) {
    const auto [gap, words] = decoded<PackedRun>(in);
    to += gap * word_size;
    in.read(to, words * word_size);
    to += words * word_size;
  }
}

} // namespace shardgrad::detail
