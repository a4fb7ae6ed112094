#include "device/host_moves.h"

#include <algorithm>

namespace shardgrad::detail {
namespace {

template <class T> T* fetched_items(const Extent& extent) {
  return extent.bytes == 0 ? nullptr : reinterpret_cast<T*>(fetch(extent.data()));
}

template <class Real> void add_along(const Route& route, const Move& move) {
  const Real* const from = fetched_items<Real>(move.from);
  Real* const to = fetched_items<Real>(move.to);
  const std::size_t width = reals_in_element(move);
  const auto add = [&](std::size_t first, std::size_t count, const Real* terms) {
    for (std::size_t k = 0; to && k < count * width; ++k) to[first * width + k] += terms[k];
  };
  exchange(
      route,
      [&](std::size_t first, std::size_t count, Bytes& out) { encode_each(out, from + first * width, count * width); },
      [&](std::size_t first, std::size_t count, Reader& in) {
        add(first, count, reinterpret_cast<const Real*>(in.take(count * move.element_size).data()));
      },
      [&](const Transfer& leaving, const Transfer& arriving) {
        add(arriving.first, arriving.count, from + leaving.first * width);
      });
}

template <class Real> void add_taken(const Lookup& lookup, const Move& move) {
  for_each_taken(lookup, fetched_items<Real>(move.from), reals_in_element(move),
                 [to = fetched_items<Real>(move.to)](std::size_t item, Real term) {
                   if (to) streamed(to, item) += term;
                 });
}

template <class Real> void add_sums(const Lookup& lookup, const Move& move, double* totals) {
  for_each_sum<double>(
      lookup, reals_in_element(move), false,
      [terms = fetched_items<Real>(move.from)](double& sum, std::size_t item) { sum += streamed(terms, item); },
      [totals](std::size_t item, double sum) {
        if (totals) totals[item] += sum;
      });
}

} // namespace

void move_on_host(const Route& route, const Move& move) {
  if (move.fresh) move_bytes(route, fetched_items<std::byte>(move.from), move.to.data(), move.element_size);
  else (move.of_floats ? add_along<float> : add_along<double>)(route, move);
}

void take_on_host(const Lookup& lookup, const Move& move) {
  if (!move.fresh) return (move.of_floats ? add_taken<float> : add_taken<double>)(lookup, move);
  for_each_taken(lookup, fetched_items<std::byte>(move.from), move.element_size,
                 [to = move.to.data()](std::size_t item, std::byte value) { to[item] = value; });
}

void sum_on_host(const Lookup& lookup, const Move& move) {
  add_as_doubles(move,
                 [&](double* totals) { (move.of_floats ? add_sums<float> : add_sums<double>)(lookup, move, totals); });
}

void add_as_doubles(const Move& move, FunctionRef<void(double*)> add_up) {
  if (move.fresh) std::fill_n(move.to.data(), move.to.bytes, std::byte{0});
  if (!move.of_floats || move.to.bytes == 0) return add_up(fetched_items<double>(move.to));
  std::vector<double> totals(move.to.bytes / sizeof(float));
  add_up(totals.data());
  for (float* to = fetched_items<float>(move.to); const double total : totals) *to++ += static_cast<float>(total);
}

} // namespace shardgrad::detail
