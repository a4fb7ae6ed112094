// Lanes<T, N>: one value of type T for each of the N elements of a tile.
#pragma once

#include <shardgrad/simd/native.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace shardgrad::detail::inline SG_SIMD_TARGET {
namespace simd {

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
concept Number = Floating<T> || Integer<T>;

// How a tile is cut into parts, each of which fits one register.
template <class T, int N> struct Layout {
  static constexpr int part_lanes = N < native_lanes<T> ? N : native_lanes<T>;
  using Part = Vector<T, part_lanes>;
};

// A mask has the layout of a comparison of doubles.
template <int N> struct Layout<bool, N> : Layout<std::int64_t, N> {};

// Pointers stay in general registers, where a constant offset folds into the load or store that uses it.
template <class T, int N> struct Layout<T*, N> {
  static constexpr int part_lanes = 1;
  using Part = T*;
};

} // namespace simd

template <class T, int N> struct Lanes {
  static_assert(N >= native_lanes<double> && N <= 8 * native_lanes<double> && (N & (N - 1)) == 0,
                "a tile is 1, 2, 4 or 8 vectors of doubles");

  using Part = typename simd::Layout<T, N>::Part;
  static constexpr int part_lanes = simd::Layout<T, N>::part_lanes;
  static constexpr int parts = N / part_lanes;

  // Mutable only because GCC 12 keeps a const aggregate in memory, which is slower and compiles several times slower.
  alignas(sizeof(Part[parts]) < 64 ? sizeof(Part[parts]) : 64) mutable Part part[parts];

  Lanes() = default;

  SG_SIMD_INLINE explicit Lanes(T value) : Lanes(splat_part(value), simd::IndicesBelow<parts>{}) {}

  SG_SIMD_INLINE T operator[](int lane) const {
    if constexpr (std::is_pointer_v<T>) {
      return part[lane];
    } else {
      return static_cast<T>(part[lane / part_lanes][lane % part_lanes]);
    }
  }

private:
  template <int... K>
  SG_SIMD_INLINE Lanes(Part each, simd::Indices<K...> /*indices*/) : part{(static_cast<void>(K), each)...} {}

  SG_SIMD_INLINE static Part splat_part(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, bool>) {
      return simd::splat<Part>(-static_cast<std::int64_t>(value));
    } else {
      return simd::splat<Part>(value);
    }
  }
};

namespace simd {

template <class T, int N> using Part = typename Lanes<T, N>::Part;

template <class T, int N, class F, int... K>
SG_SIMD_INLINE Lanes<T, N> from_parts(const F& part, Indices<K...> /*indices*/) {
  Lanes<T, N> result;
  ((result.part[K] = part(K)), ...);
  return result;
}

// The tile whose k-th part is part(k).
template <class T, int N, class F> SG_SIMD_INLINE Lanes<T, N> from_parts(const F& part) {
  return from_parts<T, N>(part, IndicesBelow<Lanes<T, N>::parts>{});
}

// The tile whose l-th lane is lane(l).
template <class T, int N, class F> SG_SIMD_INLINE Lanes<T, N> from_lanes(const F& lane) {
  if constexpr (std::is_pointer_v<T>) {
    return from_parts<T, N>(lane);
  } else {
    return from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
      const auto part =
          make_vector<Part<T, N>>([&](int l) SG_SIMD_LAMBDA { return lane((k * Lanes<T, N>::part_lanes) + l); });
      return std::is_same_v<T, bool> ? -part : part;
    });
  }
}

// Lanes First to First + Count - 1 of x, as one vector of U.
template <class U, int First, int Count, class T, int N>
SG_SIMD_INLINE Vector<U, Count> converted_slice(const Lanes<T, N>& x) {
  constexpr int part_lanes = Lanes<T, N>::part_lanes;
  if constexpr (Count <= part_lanes) {
    return __builtin_convertvector((slice<First % part_lanes, Count>(x.part[First / part_lanes])), Vector<U, Count>);
  } else {
    return join(converted_slice<U, First, Count / 2>(x), converted_slice<U, First + (Count / 2), Count / 2>(x));
  }
}

template <class U, class T, int N, int... K>
SG_SIMD_INLINE Lanes<U, N> cast(const Lanes<T, N>& x, Indices<K...> /*indices*/) {
  constexpr int count = Lanes<U, N>::part_lanes;
  Lanes<U, N> result;
  ((result.part[K] = converted_slice<Element<Part<U, N>>, K * count, count>(x)), ...);
  return result;
}

// Converts the stored lanes as static_cast would. A mask is stored as -1 or 0.
template <class U, class T, int N> SG_SIMD_INLINE Lanes<U, N> cast(const Lanes<T, N>& x) {
  return cast<U>(x, IndicesBelow<Lanes<U, N>::parts>{});
}

// Combines parts First to First + Count - 1 as a balanced tree.
template <int First, int Count, class T, int N, class F>
SG_SIMD_INLINE Part<T, N> combine_parts(const Lanes<T, N>& x, const F& combine) {
  if constexpr (Count == 1) {
    return x.part[First];
  } else {
    return combine(combine_parts<First, Count / 2>(x, combine),
                   combine_parts<First + (Count / 2), Count / 2>(x, combine));
  }
}

template <class T, int N, class F> SG_SIMD_INLINE Part<T, N> combine_parts(const Lanes<T, N>& x, const F& combine) {
  return combine_parts<0, Lanes<T, N>::parts>(x, combine);
}

} // namespace simd
} // namespace shardgrad::detail::inline SG_SIMD_TARGET
