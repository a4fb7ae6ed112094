// Whatever differs between ranks may reach the result only through an operation, and only as data.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/shardgrad.h>

#include <unistd.h>

#include <chrono>
#include <random>

namespace sg = shardgrad;

SG_DIFFERENTIABLE inline double local(double x,
                                      SG_LOCAL const std::vector<double>& mine) { // error: {differs between ranks}
  return x * mine[0];
}

struct Part {
  SG_LOCAL int count;
};

SG_DIFFERENTIABLE inline double local_field(double x, const Part& part) {
  return x * part.count; // error: {differs between ranks, but reaches the result}
}

SG_DIFFERENTIABLE inline double local_size(double x, SG_LOCAL int n) { // note: {it differs because of this} error: {reaches the result}
  return sg::map_reduce(sg::range(n), [&](std::size_t) { return x; }); // error: {the size of this distributed operation}
}

SG_DIFFERENTIABLE inline double captured(double x, SG_CONST SG_LOCAL double weight) { // error: {differs between ranks}
  const double mine = x * weight;
  return sg::map_reduce(sg::range(8), [&](std::size_t) { return mine; });
}

SG_DIFFERENTIABLE inline double seeded(double x) {
  std::mt19937 engine(std::random_device{}()); // error: {differs between ranks, but reaches the result}
  return x * std::normal_distribution<double>()(engine);
}

SG_DIFFERENTIABLE inline double drawn(double x) {
  std::random_device device;
  return x * std::uniform_int_distribution<int>(1, 6)(device); // error: {differs between ranks, but reaches the result}
}

SG_DIFFERENTIABLE inline double timed(double x) {
  const auto now = std::chrono::system_clock::now(); // error: {differs between ranks, but reaches the result}
  return x * static_cast<double>(now.time_since_epoch().count());
}

SG_DIFFERENTIABLE inline double by_process(double x) {
  return x * getpid(); // error: {differs between ranks, but reaches the result}
}

SG_DIFFERENTIABLE inline double by_host(double x) {
  char name[64];
  gethostname(name, sizeof name); // error: {differs between ranks, but reaches the result}
  return name[0] == 'a' ? x : -x;
}

SG_DIFFERENTIABLE inline double broadcast_seed(double x) {
  std::mt19937 engine(sg::broadcast(std::random_device{}()));
  return x * std::normal_distribution<double>()(engine);
}
