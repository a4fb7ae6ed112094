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

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
