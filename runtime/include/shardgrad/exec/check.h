#pragma once

#include <shardgrad/exec/context.h>
#include <shardgrad/support/codec.h>
#include <shardgrad/support/leaves.h>

namespace shardgrad::detail {

/// Appends what two equal values have in common: their numbers and text, but no padding and no addresses.
template <class T> void fingerprint(Bytes& out, const T& value) {
  if constexpr (List<T>) encode(out, std::size(value));
  for_each_leaf(value, [&]<class Leaf>([[maybe_unused]] const Leaf& leaf) {
    if constexpr (std::is_same_v<Leaf, long double>) encode(out, static_cast<double>(leaf));
    else if constexpr (std::is_arithmetic_v<Leaf> || (Label<Leaf> && Sendable<Leaf>)) encode(out, leaf);
  });
}

/// `check_same` for replicated values. It costs nothing unless `check` is on.
template <class... Values> void check_arguments(const char* call, const Values&... values) {
  if (!checking() || in_body()) return;
  Bytes bytes;
  (fingerprint(bytes, values), ...);
  check_same(call, bytes.data(), bytes.size());
}

} // namespace shardgrad::detail
