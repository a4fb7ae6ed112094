#include "linalg/vector_space.h"

#include <shardgrad/data/random.h>
#include <shardgrad/exec/stage.h>

#include <array>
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

double VectorSpace::sum(const Numbers& x) const {
  if (is_sharded_ && reproducible()) return exact_sum_over_ranks(x);
  double sum = std::reduce(x.begin(), x.end());
  if (is_sharded_) all_reduce({&sum, 1});
  return sum;
}

double VectorSpace::dot(const Numbers& x, const Numbers& y) const {
  if (is_sharded_ && reproducible()) return sum(entry_by_entry(x, y));
  std::array<double, 16> sums{}; // apart, so that they fill vectors
  const std::size_t whole = x.size() - x.size() % sums.size();
  for (std::size_t i = 0; i < whole; i += sums.size())
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += x[i + k] * y[i + k];
  for (std::size_t i = whole; i < x.size(); ++i) sums[i - whole] += x[i] * y[i];
  return sum(Numbers(sums.begin(), sums.end()));
}

double VectorSpace::norm(const Numbers& x) const { return std::sqrt(dot(x, x)); }

VectorSpace::Numbers VectorSpace::sizes_of_terms(const LinearSystem::Product& times, const Numbers& x,
                                                 int probes) const {
  Numbers sizes(x.size()), probe(x.size());
  for (int k = 0; k < probes; ++k) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::uint64_t bits = Rng(static_cast<std::uint64_t>(k), first_ + i)();
      probe[i] = (bits % 2 == 0 ? x[i] : -x[i]) * (0.75 + 0x1p-65 * static_cast<double>(bits));
    }
    const Numbers image = times(probe);
    for (std::size_t i = 0; i < x.size(); ++i) sizes[i] += std::abs(image[i]) / probes;
  }
  return sizes;
}

void combine(double a, const LinearSystem::Numbers& x, double c, LinearSystem::Numbers& y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = a * x[i] + c * y[i];
}

LinearSystem::Numbers entry_by_entry(LinearSystem::Numbers x, const LinearSystem::Numbers& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors[i];
  return x;
}

} // namespace shardgrad::detail
