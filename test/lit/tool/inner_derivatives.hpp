// RUN: not %shardgrad %s -o %t -- %include -DCASE=1 2>&1 | FileCheck %s --check-prefix=ENDLESS
// RUN: not %shardgrad %s -o %t -- %include -DCASE=2 2>&1 | FileCheck %s --check-prefix=HIDDEN
#include <shardgrad/shardgrad.h>

double hidden(double x);

inline double g(double x) {
#if CASE == 1
  // ENDLESS: inner_derivatives.hpp:[[@LINE+1]]:{{.*}} error: this function takes its own derivative
  return x > 1 ? x : shardgrad::grad<g>(x + 1);
#else
  // HIDDEN: inner_derivatives.hpp:[[@LINE+1]]:{{.*}} error: {{.*}}'hidden'
  return hidden(x);
#endif
}

// To this function the argument is data, but not to the inner gradient.
SG_DIFFERENTIABLE inline double f(double a) { return a * shardgrad::grad<g>(2); }
