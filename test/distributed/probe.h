// A function with a custom rule, through which a test sees where each element ran, and makes it fail.
#pragma once

#include <shardgrad/shardgrad.h>

#include <array>
#include <atomic>
#include <set>
#include <stdexcept>
#include <string>

namespace sg = shardgrad;

namespace model {

struct ProbedPass {
  std::array<std::atomic<int>, 64> visits{};
  std::set<std::size_t> failing;

  void reset() {
    for (auto& count : visits) count = 0;
    failing.clear();
  }
};

inline ProbedPass forward_pass, reverse_pass;

inline double probe(double x, std::size_t index) {
  ++forward_pass.visits.at(index);
  if (forward_pass.failing.contains(index)) throw std::domain_error("forward " + std::to_string(index));
  return x;
}

SG_PULLBACK_OF(probe) inline void probe_pullback(double, std::size_t index, const double& d_result, double& d_x) {
  ++reverse_pass.visits.at(index);
  if (reverse_pass.failing.contains(index)) throw std::range_error("reverse " + std::to_string(index));
  d_x += d_result;
}

} // namespace model
