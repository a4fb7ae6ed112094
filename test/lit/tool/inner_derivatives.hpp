// RUN: not %shardgrad %s -o %t -- %include -DCASE=1 2>&1 | FileCheck %s --check-prefix=ENDLESS
// RUN: not %shardgrad %s -o %t -- %include -DCASE=2 2>&1 | FileCheck %s --check-prefix=HIDDEN
// RUN: not %shardgrad %s -o %t -- %include -DCASE=3 2>&1 | FileCheck %s --check-prefix=EFFECT
#include <shardgrad/shardgrad.h>

double hidden(double x);

inline int calls = 0;
inline double counted(const std::vector<double>& x) {
  // EFFECT: inner_derivatives.hpp:[[@LINE+1]]:{{.*}} error: this may have an effect
  const int call = ++calls;
  return shardgrad::map_reduce(shardgrad::range(2), [&](std::size_t i) { return call * x[i]; });
}

inline double g(double x) {
#if CASE == 1
  // ENDLESS: inner_derivatives.hpp:[[@LINE+1]]:{{.*}} error: this function takes its own derivative
  return x > 1 ? x : shardgrad::grad<g>(x + 1);
#elif CASE == 2
  // HIDDEN: inner_derivatives.hpp:[[@LINE+1]]:{{.*}} error: {{.*}}'hidden'
  return hidden(x);
#else
  return shardgrad::grad<counted>({x, 1})[0];
#endif
}

// To this function the argument is data, but not to the inner gradient.
SG_DIFFERENTIABLE inline double f(double a) { return a * shardgrad::grad<g>(2); }
