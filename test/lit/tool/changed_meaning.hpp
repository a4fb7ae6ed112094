// What the tool cannot be sure to compute as the plain program does.
// RUN: not %shardgrad %s -o %t --compiler g++ -- %include -fopenmp 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <cmath>
#include <omp.h>

inline int thread() { return omp_get_thread_num(); }

SG_DIFFERENTIABLE inline double by_thread(double x) {
  double total = 0;
#pragma omp parallel for reduction(+ : total) // error: {depends on its thread}
  for (int i = 0; i < 4; ++i) total += x * thread();
  return total;
}

SG_DIFFERENTIABLE inline double region(double x) {
  double total = 0;
#pragma omp parallel reduction(+ : total) // error: {this OpenMP directive}
  total += x;
  return total;
}

SG_DIFFERENTIABLE inline double carried(double x) {
  double total = 0, running = 0;
#pragma omp parallel for firstprivate(running) reduction(+ : total) // error: {this OpenMP clause}
  for (int i = 0; i < 4; ++i) total += running += x;
  return total;
}

SG_DIFFERENTIABLE inline double unordered(double x, int k) {
  return std::pow(x * k++, k); // error: {changes a variable in one argument}
}

inline double doubled(double& x) { return x *= 2; }

SG_DIFFERENTIABLE inline double read_late(double x) {
  return x + doubled(x); // error: {reads a variable on one side}
}

struct Base {
  int kind;
  Base();
};
struct Derived : Base {
  double v;
};
struct Holder {
  Base base;
  double v;
};
double peek(const Base&);

SG_DIFFERENTIABLE inline double downcast(double x) {
  Derived derived;
  Holder holder;
  derived.v = holder.v = x;
  const double allowed = peek(holder.base) * holder.v;
  return allowed * peek(derived); // error: {could cast the base class}
}
