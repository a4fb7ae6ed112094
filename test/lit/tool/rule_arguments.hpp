// A pullback would read this buffer after it has been refilled.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

double scaled(double x, SG_CONST const double* by);
SG_PULLBACK_OF(scaled) inline void pull(double, const double* by, const double& d, double& d_x) { d_x += d * *by; }

SG_DIFFERENTIABLE inline double refilled(double x, int steps) {
  double buffer[1];
  for (int step = 0; step < steps; ++step) {
    buffer[0] = step;
    x = scaled(x, buffer); // error: {cannot copy what its parameter 'by' refers to}
  }
  return x;
}
