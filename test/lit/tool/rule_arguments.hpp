// A pullback would read this memory after it has changed or gone.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

double scaled(double x, SG_CONST const double* by);
SG_PULLBACK_OF(scaled) inline void pull(double, const double* by, const double& d, double& d_x) { d_x += d * *by; }

double* make_table();
void free_table(double*);
inline double global[1], fixed[1];

SG_DIFFERENTIABLE inline double refilled(double x, int steps) {
  double buffer[1];
  for (int step = 0; step < steps; ++step) {
    buffer[0] = step;
    x = scaled(x, buffer); // error: {cannot copy what its parameter 'by' refers to}
  }
  double* table = make_table();
  x = scaled(x, table); // error: {cannot copy what its parameter 'by' refers to}
  free_table(table);
  x = scaled(x, global); // error: {cannot copy what its parameter 'by' refers to}
  global[0] = fixed[0] = 2;
  return scaled(x, fixed) + scaled(x, make_table());
}
