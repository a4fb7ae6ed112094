#pragma once

#include <cstddef>
#include <cstdint>

namespace shardgrad {

/// A counter-based generator (Philox4x32-10) for the distributions of <random>. Each `index` is a stream of its own,
/// so an element's draws do not depend on where it runs.
class Rng {
public:
  using result_type = std::uint64_t;

  explicit Rng(std::uint64_t seed = 0, std::uint64_t index = 0) : seed_(seed), index_(index) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  result_type operator()();
  void discard(std::uint64_t draws) { position_ += draws; }

  bool operator==(const Rng& other) const = default;

private:
  std::uint64_t seed_;
  std::uint64_t index_;
  std::uint64_t position_ = 0;
};

namespace detail {

/// A pseudo-random permutation of [0, size) that any rank can evaluate at any index.
class Permutation {
public:
  Permutation(std::size_t size, std::uint64_t seed);

  std::size_t operator()(std::size_t index) const;

private:
  static constexpr int rounds = 12;

  std::size_t size_;
  int half_bits_;
  std::uint64_t keys_[rounds];
};

} // namespace detail
} // namespace shardgrad
