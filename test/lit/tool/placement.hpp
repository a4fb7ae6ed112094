// What would give ranks different answers, or leave some of them waiting.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/shardgrad.h>

namespace sg = shardgrad;

SG_DIFFERENTIABLE inline double varying_result(double x) {
  const int mine = sg::rank(); // error: {differs between ranks, but reaches the result}
  return x * mine;
}

SG_DIFFERENTIABLE inline double local_part(const sg::Sharded<double>& xs) {
  double total = 0;
  for (double x : xs.local()) total += x; // error: {differs between ranks, but reaches the result}
  return total;
}

SG_DIFFERENTIABLE inline double on_some_ranks(double x, SG_CONST const sg::Sharded<double>& xs) {
  const bool is_root = sg::rank() == 0; // note: {the condition differs between ranks because of this}
  if (is_root) sg::sum(xs); // error: {only some ranks would run this distributed operation}
  return x;
}

SG_DIFFERENTIABLE inline double writes_capture(const sg::Sharded<double>& xs) {
  double total = 0;
  sg::map(xs, [&](double x) { // note: {called from here}
    return total += x; // error: {a body may not change what it captures}
  });
  return total;
}

SG_DIFFERENTIABLE inline double uses_outer_shards(const sg::Sharded<double>& xs) {
  return sg::pmap_reduce(2, [&](std::size_t) { // note: {called from here}
    return sg::sum(xs); // error: {may not use a sharded value from outside it}
  });
}

SG_DIFFERENTIABLE inline double varying_size(double x) {
  const int mine = sg::rank(); // note: {it differs because of this}
  sg::map(sg::range(mine), [&](std::size_t) { return x; }); // error: {the size of this distributed operation differs}
  return x;
}
