// What the standard library cannot do with a derivative gets one error, which names none of its insides.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <future>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

SG_DIFFERENTIABLE inline double in_an_arena(double x) {
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::vector<double> values(&arena);
  values.push_back(x); // error: {memory from a std::pmr resource cannot hold derivatives}
  values.push_back(2 * x);
  return values[0] * values[1];
}

SG_DIFFERENTIABLE inline double as_a_key(double x) {
  std::unordered_map<double, int> counts;
  ++counts[x]; // error: {this hashes the bits of a value that has a derivative}
  return x * counts[x];
}

SG_DIFFERENTIABLE inline double once(double x) {
  std::once_flag flag;
  std::call_once(flag, [&] { x *= x; }); // error: {this call of 'std::call_once'}
  return x;
}

SG_DIFFERENTIABLE inline double on_a_thread(double x) {
  return std::async([&] { return x * x; }).get(); // error: {move it to a function that is given only data}
}
