// What generated code needs to run a tile of elements at a time.
#pragma once

#include <shardgrad/ad/lookout.h>
#include <shardgrad/ad/sparse_copy.h>
#include <shardgrad/ad/stage.h>
#include <shardgrad/simd/maths.h>
#include <shardgrad/simd/rows.h>
#include <shardgrad/support/prefetch.h>

// g++ takes minutes to instrument a long body. The lane operations that it calls are still checked.
// Its tree-ter pass moves a sum's terms down to the sum's use, which keeps all their operands alive.
#ifdef __clang__
#define SG_TILE_BODY __attribute__((no_sanitize_address))
#else
#define SG_TILE_BODY __attribute__((no_sanitize_address, optimize("no-tree-ter")))
#endif

namespace shardgrad::detail {

// A vector at a time. g++ would copy a whole tile through the stack in halves of a vector, and stall on reading it.
template <class T, int N> struct Copier<Lanes<T, N>> {
  using Part = typename Lanes<T, N>::Part;
  typedef Part Unaligned __attribute__((aligned(1))); // NOLINT(modernize-use-using): an alias drops the attribute

  SG_SIMD_INLINE static Lanes<T, N> load(const void* from) {
    return simd::from_parts<T, N>([&](int k) SG_SIMD_LAMBDA {
      Part part;
      std::memcpy(&part, as<std::byte>(from) + k * sizeof part, sizeof part);
      return part;
    });
  }
  SG_SIMD_INLINE static void store(void* to, const Lanes<T, N>& tile) {
    simd::unroll<Lanes<T, N>::parts>([&](int k) SG_SIMD_LAMBDA {
      const Part part = tile.part[k];
      // After a store of bytes, g++ reads every pointer from memory again.
      if constexpr (std::is_floating_point_v<T>) static_cast<Unaligned*>(to)[k] = part;
      else std::memcpy(as<std::byte>(to) + k * sizeof part, &part, sizeof part);
    });
  }
};

} // namespace shardgrad::detail

namespace shardgrad::detail::inline SG_SIMD_TARGET {

enum class Order : bool { forward, backward };

/// Deals a run of elements into tiles.
template <int N, Order order = Order::forward, int streams = simd::tile_streams> class Tiles {
  using Indices = Lanes<std::int64_t, N>; // signed, which every target can compare
  static constexpr int step = N / streams;

public:
  SG_SIMD_INLINE Tiles(std::size_t begin, std::size_t end)
      : length_(static_cast<std::int64_t>((end - begin + N - 1) / N * step)), begin_(static_cast<std::int64_t>(begin)),
        end_(static_cast<std::int64_t>(end)),
        offsets_(numbered([](int l) SG_SIMD_LAMBDA { return l % streams; }) * Indices(length_) +
                 numbered([](int l) SG_SIMD_LAMBDA { return l / streams; })) {}

  bool done() const { return done_ == length_; }
  void next() { done_ += step; }

  /// Asks for the elements that later tiles will need. The processor cannot follow every stream of many arrays itself.
  SG_SIMD_INLINE void fetch_ahead(const void* elements, std::int64_t size) const {
    constexpr std::int64_t distance = 8 * step;
    const std::int64_t first = begin_ + (order == Order::forward ? done_ + distance : length_ - done_ - distance);
    for (std::int64_t stream = 0; stream < streams; ++stream) prefetch(elements, (first + stream * length_) * size);
  }

  /// Those of a tile far enough ahead to hide the wait for what they look up.
  SG_SIMD_INLINE LaterElements<step, streams> later() const {
    constexpr std::int64_t distance = (N < 32 ? 2 : 1) * step;
    const std::int64_t first = start() + (order == Order::forward ? distance : -distance);
    return {first, length_, first >= begin_ && first + (streams - 1) * length_ + step <= end_};
  }

  /// Leaves this tile to the plain body. Nothing but the tile may be on the worker's tape.
  void defer(const Worker& worker) {
    worker.tape.resume_at(0);
    hand_over(worker);
    // Trying costs time, so after several such tiles in a row, as many more are not tried.
    streak_ = done_ == next_tried_ ? 2 * streak_ + 1 : 1;
    next_tried_ = done_ + streak_ * step;
  }
  bool passes_over(const Worker& worker) const { return done_ < next_tried_ && (hand_over(worker), true); }

  /// Lanes past the end repeat lane 0.
  SG_SIMD_INLINE Lanes<std::uint64_t, N> indices() const {
    return convert<std::uint64_t>(select(valid(), first() + offsets_, first()));
  }
  SG_SIMD_INLINE Lanes<bool, N> valid() const { return first() + offsets_ < Indices(end_); }

protected:
  /// The element in lane 0, and how many follow from there.
  SG_SIMD_INLINE std::int64_t start() const {
    return begin_ + (order == Order::forward ? done_ : length_ - step - done_);
  }
  SG_SIMD_INLINE std::int64_t remaining() const { return end_ - start(); }

private:
  void hand_over(const Worker& worker) const {
    for (int stream = 0; stream < streams; ++stream) {
      const std::int64_t start = begin_ + done_ + stream * length_;
      defer_elements(worker, static_cast<std::size_t>(start), static_cast<std::size_t>(start + step));
    }
  }
  SG_SIMD_INLINE static Indices numbered(auto number) { return simd::from_lanes<std::int64_t, N>(number); }
  SG_SIMD_INLINE Indices first() const { return Indices(start()); }

  std::int64_t length_, begin_, end_, done_ = 0, next_tried_ = 0, streak_ = 0;
  Indices offsets_; // from lane 0
};

/// Its functions take an array with a number for each element.
template <int N, Order order = Order::forward> class ConsecutiveTiles : public Tiles<N, order, 1> {
public:
  using Tiles<N, order, 1>::Tiles;

  template <class T> SG_SIMD_INLINE Lanes<T, N> load_elements(const T* array) const {
    const T* const own = find(array);
    if (this->remaining() >= N) [[likely]]
      return load<Lanes<T, N>>(own);
    T padded[N];
    pad(padded, own, this->remaining());
    return load<Lanes<T, N>>(padded);
  }

  template <class T> SG_SIMD_INLINE void store_elements(T* array, const Lanes<T, N>& tile) const {
    T* const own = find(array);
    if (this->remaining() >= N) [[likely]]
      return store(own, tile);
    T padded[N];
    store(padded, tile);
    std::memcpy(own, padded, static_cast<std::size_t>(this->remaining()) * sizeof(T));
  }

  template <class T> SG_SIMD_INLINE void add_to_elements(T* array, const Lanes<T, N>& tile) const {
    store_elements(array, load_elements(array) + tile);
  }

private:
  /// It also asks for what a later tile will need. Among scattered accesses, the processor loses track of an array.
  template <class T> SG_SIMD_INLINE T* find(T* array) const {
    constexpr int line = 64, lines = (N * sizeof(T) + line - 1) / line, ahead = order == Order::forward ? 2048 : -2048;
    T* const own = simd::displaced<T>(array, this->start() * std::ptrdiff_t{sizeof(T)});
    simd::unroll<lines>([&](int k) SG_SIMD_LAMBDA { prefetch(own, ahead + k * line); });
    return own;
  }

  template <class T> [[gnu::noinline, gnu::cold]] static void pad(T* padded, const T* own, std::int64_t count) {
    for (int l = 0; l < N; ++l) padded[l] = load<T>(own + (l < count ? l : 0));
  }
};

template <class T, int N> SG_SIMD_INLINE void store_vector(void* place, const Lanes<T, N>& value) {
  store(place, value);
}

template <class T, int N> SG_SIMD_INLINE void add_to(void* place, const Lanes<T, N>& value) {
  store(place, load<Lanes<T, N>>(place) + value);
}

/// Adds tiles to the thread's copies of reduced reals. Summing a vector's lanes is slow, so the first reals of each
/// kind have a whole vector here, which is summed once at the end.
class WideSums {
  using Vector = Lanes<double, native_lanes<double>>;
  static constexpr std::size_t most = 16384;

  template <class Real> struct Range {
    Real* narrow;
    std::size_t count;
    Scratch wide;

    Range(Tape& tape, std::span<Real> reals)
        : narrow(reals.data()), count(reals.size() < most ? reals.size() : most),
          wide(tape, count, sizeof(Vector), Fill::zeros) {}
    ~Range() {
      for (std::size_t i = 0; i < count; ++i) narrow[i] += static_cast<Real>(lane_sum(as<Vector>(wide.data())[i]));
    }
  };

public:
  explicit WideSums(Worker& worker)
      : doubles_(worker.tape, worker.copies.doubles()), floats_(worker.tape, worker.copies.floats()) {}

  template <class Real, int N> SG_SIMD_INLINE void add(void* place, const Lanes<Real, N>& value) const {
    const Range<Real>& range = range_of(Real());
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(place) - reinterpret_cast<std::uintptr_t>(range.narrow);
    // Before the branch, or the products that it sums could not fuse with its additions.
    const Vector sum = folded(value);
    if (offset < range.count * sizeof(Real)) [[likely]]
      add_to(as<std::byte>(range.wide.data()) + offset * (sizeof(Vector) / sizeof(Real)), sum);
    else *as<Real>(place) += static_cast<Real>(lane_sum(sum));
  }

private:
  const Range<double>& range_of(double /*kind*/) const { return doubles_; }
  const Range<float>& range_of(float /*kind*/) const { return floats_; }

  Range<double> doubles_;
  Range<float> floats_;
};

using detail::locate;

template <int N>
SG_SIMD_INLINE Lanes<void*, N> locate(void* sparse, const Lanes<void*, N>& addresses, std::ptrdiff_t first,
                                      std::size_t count) {
  if (!sparse) [[likely]]
    return addresses;
  std::byte* located[N];
  simd::unroll<N>([&](int l) SG_SIMD_LAMBDA { located[l] = as<std::byte>(addresses[l]); });
  as<SparseCopy>(sparse)->locate(located, first, count);
  return simd::from_lanes<void*, N>([&](int l) SG_SIMD_LAMBDA { return located[l]; });
}

/// From each lane's pointer to a tile in interleaved memory, to its own number within that tile.
template <class T, int N> SG_SIMD_INLINE Lanes<T*, N> own_lanes(const Lanes<void*, N>& tiles) {
  return simd::from_lanes<T*, N>([&](int l) SG_SIMD_LAMBDA { return simd::displaced<T>(tiles[l], l * sizeof(T)); });
}

} // namespace shardgrad::detail::inline SG_SIMD_TARGET
