// One run reports every construct that it cannot differentiate, and writes nothing.
// RUN: rm -rf %t
// RUN: (%shardgrad %s -o %t --depfile %t/rule.d -- %include 2>&1; test $? = 1) | %expect %s
// RUN: test ! -e %t
#include <shardgrad/annotations.h>

#include <vector>

SG_DIFFERENTIABLE inline double jumps(double x) {
  if (x < 0) goto end; // error: {goto; use break, continue or return}
  x *= x;
end:
  return x;
}

SG_DIFFERENTIABLE inline double catches(double x) {
  try { // error: {a try block; catch the exception outside}
    return x * x;
  } catch (...) {
    return 0;
  }
}

SG_DIFFERENTIABLE inline double assembles(double x) {
  asm("nop"); // error: {inline assembly}
  return x;
}

SG_DIFFERENTIABLE inline double variable_length(double x, int n) {
  double values[n]; // error: {variable-length array; use std::vector}
  values[0] = x;
  return values[0];
}

union Either {
  double real;
  long whole;
};

SG_DIFFERENTIABLE inline double unites(double x) {
  Either either;
  either.real = x; // error: {a union; use a struct}
  return x;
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

inline double innermost(double x) {
  if (x < 0) goto end; // error: {goto}
  x *= x;
end:
  return x;
}

inline double between(double x) {
  return innermost(x); // note: {in 'innermost', called from here}
}

SG_DIFFERENTIABLE inline double outermost(double x) {
  return between(x); // note: {in 'between', called from here}
}

inline int only_data(int n) {
  if (n < 0) goto end;
  n *= n;
end:
  return n;
}

SG_DIFFERENTIABLE inline double accepted(double x, int n) { return x * only_data(n); }
