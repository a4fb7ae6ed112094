#pragma once

#include <shardgrad/simd/maths.h>

namespace shardgrad::detail::inline SG_SIMD_TARGET {

/// Replaces each term by a function of it, a few vectors at a time. The array has room to pad the last of those.
template <class Real, class Function>
[[gnu::noinline]] void map_terms(void* array, std::size_t count, Function function) {
  constexpr int lanes = 2 * native_lanes<Real>;
  Real* const terms = static_cast<Real*>(array);
  for (std::size_t i = count; i % lanes != 0; ++i) terms[i] = terms[0];
  for (std::size_t i = 0; i < count; i += lanes) {
    using Part = typename Lanes<Real, lanes>::Part;
    const auto part = [&](int k) SG_SIMD_LAMBDA { return terms + i + k * native_lanes<Real>; };
    const auto results =
        function(simd::from_parts<Real, lanes>([&](int k) SG_SIMD_LAMBDA { return simd::load<Part>(part(k)); }));
    simd::unroll<2>([&](int k) SG_SIMD_LAMBDA { simd::store(part(k), results.part[k]); });
  }
}

/// Adds in several interleaved sums, which need not wait for each other.
template <class Real> Real sum_of_terms(const void* array, std::size_t count) {
  using Part = simd::Native<Real>;
  constexpr std::size_t lanes = native_lanes<Real>, chains = 4;
  const Real* next = static_cast<const Real*>(array);
  Part sums[chains]{};
  for (std::size_t left = count / (chains * lanes); left > 0; --left, next += chains * lanes)
    simd::unroll<chains>([&](int k) SG_SIMD_LAMBDA { sums[k] += simd::load<Part>(next + k * native_lanes<Real>); });
  for (std::size_t left = count / lanes % chains; left > 0; --left, next += lanes) sums[0] += simd::load<Part>(next);
  Real rest = 0;
  for (std::size_t k = 0; k < count % lanes; ++k) rest += next[k];
  return rest + simd::sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
