// One run reports every construct that it cannot differentiate, and writes nothing.
// RUN: rm -rf %t
// RUN: (%shardgrad %s -o %t --depfile %t/rule.d -- %include 2>&1; test $? = 1) | %expect %s
// RUN: test ! -e %t
#include <shardgrad/shardgrad.h>

#include <cmath>
#include <map>
#include <random>

SG_DIFFERENTIABLE inline double jumps_in(double x) {
  if (x < 0) goto inside; // error: {a goto into another block}
  while (x < 9) {
  inside:
    x *= x;
  }
  return x;
}

SG_DIFFERENTIABLE inline double catches_an_index(const shardgrad::Sharded<double>& xs, const shardgrad::Sharded<int>& at) {
  try {
    return shardgrad::sum(shardgrad::take(xs, at)); // error: {a try block around sg::take}
  } catch (...) {
    return 0;
  }
}

SG_DIFFERENTIABLE inline double catches_from_a_body(double x) {
  try {
    return shardgrad::map_reduce(shardgrad::range(3), // error: {a try block around a distributed operation}
                                 [&](std::size_t i) { return x > 0 ? x * i : throw 1; });
  } catch (...) {
    return 0;
  }
}

struct Packed {
  double value;
  int sign : 2;
};

SG_DIFFERENTIABLE inline double packs(double x) {
  Packed packed;
  packed.value = x;
  packed.sign = 1; // error: {a bit-field}
  return packed.value;
}

SG_DIFFERENTIABLE inline double counts(double x) {
  std::mt19937 engine;
  return std::bernoulli_distribution(x) // error: {draws of 'std::bernoulli_distribution' jump}
      (engine);
}

SG_DIFFERENTIABLE inline double rejects(double x) {
  std::mt19937 engine;
  return std::chi_squared_distribution<double>(x)(engine); // error: {jump as its shape changes}
}

SG_DIFFERENTIABLE inline double approximates(double x) {
  return __gnu_cxx::hyperg(1.0, 2.0, 3.0, x); // error: {a part of the library that has none}
}

inline double innermost(double x) {
  asm("nop"); // error: {inline assembly}
  return x;
}

inline double between(double x) {
  return innermost(x); // note: {in 'innermost', called from here}
}

SG_DIFFERENTIABLE inline double outermost(double x) {
  return between(x); // note: {in 'between', called from here}
}

SG_DIFFERENTIABLE inline double accepted(double x, int n) { return x * innermost(n); }
