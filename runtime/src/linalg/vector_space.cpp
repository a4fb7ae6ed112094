#include "linalg/vector_space.h"

#include "support/scramble.h"

#include "support/wide_vectors.h"

#include <shardgrad/exec/stage.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shardgrad::detail {
namespace {

// The same bits in any order: each term is cut into whole numbers of 24 bits, whose sums are exact.
double exact_sum_over_ranks(const LinearSystem::Numbers& terms) {
  constexpr int width = 24, lowest = -1074;
  std::array<double, 89> digits{}; // the last is for what is not finite
  for (double rest : terms) {
    if (!std::isfinite(rest)) digits.back() += std::exchange(rest, 0);
    while (rest != 0) {
      const int place = (std::ilogb(rest) - lowest) / width;
      const double digit = std::trunc(std::ldexp(rest, -(lowest + width * place)));
      digits[static_cast<std::size_t>(place)] += digit;
      rest -= std::ldexp(digit, lowest + width * place);
    }
  }
  all_reduce(digits);
  double sum = 0;
  for (int place = 0; const double digit : digits) sum += std::ldexp(digit, lowest + width * place++);
  return sum;
}

} // namespace

VectorSpace::VectorSpace(std::size_t local_size, bool is_sharded) : size_(local_size), is_sharded_(is_sharded) {
  if (!is_sharded) return;
  const Layout layout = layout_from_local_size(local_size);
  size_ = layout.size(), first_ = layout.offset();
}

template <std::size_t N> std::array<double, N> VectorSpace::sums(std::size_t count, auto terms) const {
  std::array<double, N> totals{};
  if (is_sharded_ && reproducible()) {
    std::array<Numbers, N> kept;
    for (std::size_t i = 0; i < count; ++i)
      for (std::size_t k = 0; const double term : terms(i)) kept[k++].push_back(term);
    std::ranges::transform(kept, totals.begin(), exact_sum_over_ranks);
    return totals;
  }
  constexpr std::size_t lanes = 64; // sums of their own, so that the inner loop fills vectors
  std::array<std::array<double, lanes>, N> parts{};
  for (std::size_t first = 0; first < count; first += lanes)
    for (std::size_t lane = 0; lane < std::min(lanes, count - first); ++lane) {
      const std::array<double, N> each = terms(first + lane);
      for (std::size_t k = 0; k < N; ++k) parts[k][lane] += each[k];
    }
  for (std::size_t k = 0; k < N; ++k) totals[k] = std::reduce(parts[k].begin(), parts[k].end());
  if (is_sharded_) all_reduce(totals);
  return totals;
}

double VectorSpace::sum(const Numbers& x) const {
  return sums<1>(x.size(), [&](std::size_t i) { return std::array{x[i]}; })[0];
}

SG_IN_WIDE_VECTORS double VectorSpace::dot(const Numbers& x, const Numbers& y) const {
  return sums<1>(x.size(), [&](std::size_t i) { return std::array{x[i] * y[i]}; })[0];
}

SG_IN_WIDE_VECTORS std::array<double, 2> VectorSpace::dots(const Numbers& x, const Numbers& y, const Numbers& z) const {
  return sums<2>(x.size(), [&](std::size_t i) { return std::array{x[i] * y[i], x[i] * z[i]}; });
}

SG_IN_WIDE_VECTORS double VectorSpace::add_and_square(double a, const Numbers& x, Numbers& y) const {
  const auto update = [a, from = x.data(), to = y.data()](std::size_t i) {
    const double entry = to[i] += a * from[i];
    return std::array{entry * entry};
  };
  return sums<1>(x.size(), update)[0];
}

double VectorSpace::norm(const Numbers& x) const { return std::sqrt(dot(x, x)); }

VectorSpace::Numbers VectorSpace::sizes_of_terms(const LinearSystem::Product& times, const Numbers& x,
                                                 int probes) const {
  Numbers sizes(x.size()), probe(x.size());
  for (int k = 0; k < probes; ++k) {
    const std::uint64_t start = scramble(static_cast<std::uint64_t>(k) + 1) + first_;
    for (std::size_t i = 0; i < x.size(); ++i) {
      // A factor of either sign, between 0.75 and 1.25 in size.
      const double random = 0x1p-64 * static_cast<double>(static_cast<std::int64_t>(scramble(start + i)));
      probe[i] = x[i] * (std::copysign(0.75, random) + random);
    }
    const Numbers image = times(probe);
    for (std::size_t i = 0; i < x.size(); ++i) sizes[i] += std::abs(image[i]) / probes;
  }
  return sizes;
}

SG_IN_WIDE_VECTORS void step_and_turn(double step, LinearSystem::Numbers& x, const LinearSystem::Numbers& r,
                                      double ratio, LinearSystem::Numbers& direction) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double old = direction[i];
    x[i] += step * old;
    direction[i] = r[i] + ratio * old;
  }
}

SG_IN_WIDE_VECTORS void combine(double a, const LinearSystem::Numbers& x, double c, LinearSystem::Numbers& y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = a * x[i] + c * y[i];
}

LinearSystem::Numbers entry_by_entry(LinearSystem::Numbers x, const LinearSystem::Numbers& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
  return x;
}

} // namespace shardgrad::detail
