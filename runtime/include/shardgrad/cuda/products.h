// A product over the elements of a tile, which all the threads of a block compute together.
#pragma once

#include <shardgrad/cuda/sums.h>
#include <shardgrad/simd/slopes.h>

namespace shardgrad::detail::kernel {

struct Tile {
  std::size_t first_element, first_slot;
  unsigned count;
};

template <class Real> class TileProduct {
public:
  SG_DEVICE_INLINE TileProduct(const Product& product, const Tile& tile, double* totals, unsigned* status)
      : p_(product), tile_(tile), totals_(totals), status_(status) {}

  SG_DEVICE_INLINE void run() const {
    if (p_.team == 8) in_teams<8>();
    else if (p_.team == warp_threads) in_teams<warp_threads>();
    else if (p_.team == block_threads) in_teams<block_threads>();
    else if (p_.team == 1 && entries() < block_threads) in_groups();
    else if (p_.team == 1 && count(0) >= at_once * block_threads) along_rows();
    else by_entries();
  }

private:
  static constexpr unsigned at_once = 4;

  struct Entry {
    unsigned a, b;
  };

  SG_DEVICE_INLINE unsigned count(unsigned axis) const {
    return axis == p_.element_axis ? tile_.count : p_.counts[axis];
  }
  SG_DEVICE_INLINE unsigned entries() const { return count(0) * count(1); }
  SG_DEVICE_INLINE Entry numbered(unsigned k) const {
    return count(1) == 1 ? Entry{k, 0} : Entry{k % count(0), k / count(0)};
  }

  SG_DEVICE_INLINE std::ptrdiff_t position(const Product::Operand& x, Entry entry) const {
    const auto first = static_cast<std::ptrdiff_t>(x.is_by_slot ? tile_.first_slot : tile_.first_element);
    return first * x.steps[p_.element_axis] + entry.a * x.steps[0] + entry.b * x.steps[1];
  }
  SG_DEVICE_INLINE Real* at(const Product::Operand& x, Entry entry) const {
    return reinterpret_cast<Real*>(x.place) + position(x, entry);
  }
  SG_DEVICE_INLINE Real times(Real left, Real right) const {
    return p_.or_zero ? mul_or_zero(left, right) : left * right;
  }

  /// Of an entry's terms, every `stride`-th from `first` on.
  SG_DEVICE_INLINE Real part_of(Entry entry, unsigned first, unsigned stride) const {
    const Real *left = at(p_.left, entry) + first * p_.left.steps[2],
               *right = at(p_.right, entry) + first * p_.right.steps[2];
    const std::ptrdiff_t left_step = stride * p_.left.steps[2], right_step = stride * p_.right.steps[2];
    const unsigned terms = (count(2) + stride - 1 - first) / stride;
    Real sum = 0;
    SG_UNROLL(4)
    for (unsigned c = 0; c < terms; ++c, left += left_step, right += right_step) sum += times(*left, *right);
    return sum;
  }

  SG_DEVICE_INLINE void add(Entry entry, Real sum) const {
    const auto add_at = [&](auto* place) {
      if (p_.is_contended) atomicAdd(place, sum);
      else *place += sum;
    };
    if (p_.adds_to_totals) return add_at(totals_ + p_.target.place + position(p_.target, entry));
    if (!p_.target.is_by_slot && sum != sum) atomicOr(status_, unsigned{is_not_finite});
    add_at(at(p_.target, entry));
  }

  /// Neighbouring threads take neighbouring terms.
  template <unsigned Width> SG_DEVICE_INLINE void in_teams() const {
    for (unsigned first = 0; first < entries(); first += block_threads / Width) {
      const unsigned k = first + threadIdx.x / Width, member = threadIdx.x % Width;
      const Real sum = team_sum<Width>(k < entries() ? part_of(numbered(k), member, Width) : 0);
      if (member == 0 && k < entries()) add(numbered(k), sum);
    }
  }

  /// Neighbouring threads take neighbouring entries, and each group of them a share of the terms.
  SG_DEVICE_INLINE void in_groups() const {
    __shared__ Real parts[block_threads];
    if (entries() == 0) return;
    const unsigned groups = block_threads / entries(), group = threadIdx.x / entries();
    if (group < groups) parts[threadIdx.x] = part_of(numbered(threadIdx.x % entries()), group, groups);
    __syncthreads();
    if (group != 0) return;
    Real sum = 0;
    for (unsigned k = 0; k < groups && k < count(2); ++k) sum += parts[k * entries() + threadIdx.x];
    add(numbered(threadIdx.x), sum);
  }

  SG_DEVICE_INLINE void by_entries() const {
    const unsigned threads = p_.team == 0 ? 1 : block_threads;
    for (unsigned k = threadIdx.x; threadIdx.x < threads && k < entries(); k += threads)
      add(numbered(k), part_of(numbered(k), 0, 1));
  }

  /// A wide row has few elements to a tile, and so few terms. A thread takes several entries, to keep reads under way.
  SG_DEVICE_INLINE void along_rows() const {
    const std::ptrdiff_t left_gap = block_threads * p_.left.steps[0], right_gap = block_threads * p_.right.steps[0];
    for (Entry entry{threadIdx.x, 0}; entry.b < count(1); entry = {threadIdx.x, entry.b + 1}) {
      for (; entry.a + (at_once - 1) * block_threads < count(0); entry.a += at_once * block_threads) {
        const Real *left = at(p_.left, entry), *right = at(p_.right, entry);
        Real sums[at_once] = {};
        SG_UNROLL(1)
        for (unsigned c = count(2); c > 0; --c, left += p_.left.steps[2], right += p_.right.steps[2]) {
          SG_UNROLL()
          for (unsigned k = 0; k < at_once; ++k) sums[k] += times(left[k * left_gap], right[k * right_gap]);
        }
        SG_UNROLL()
        for (unsigned k = 0; k < at_once; ++k) add({entry.a + k * block_threads, entry.b}, sums[k]);
      }
      for (; entry.a < count(0); entry.a += block_threads) add(entry, part_of(entry, 0, 1));
    }
  }

  const Product& p_;
  const Tile& tile_;
  double* totals_;
  unsigned* status_;
};

} // namespace shardgrad::detail::kernel
