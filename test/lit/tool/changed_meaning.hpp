// What the tool cannot be sure to compute as the plain program does.
// RUN: not %shardgrad %s -o %t --compiler g++ -- %include -fopenmp 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <cmath>

SG_DIFFERENTIABLE inline double in_task(double x) {
  double result = 0;
#pragma omp task shared(result) // error: {this OpenMP directive}
  result = x;
  return result;
}

SG_DIFFERENTIABLE inline double handed_round(double x) {
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
    double own = 0;
#pragma omp single copyprivate(own) // error: {this OpenMP clause}
    own = x;
    total += own;
  }
  return total;
}

int share_of_thread();

SG_DIFFERENTIABLE inline double by_library(double x) {
  double total = 0;
#pragma omp parallel reduction(+ : total)
  total += x * share_of_thread(); // error: {depends on its thread}
  return total;
}

SG_DIFFERENTIABLE inline double spinning(double x) {
  int is_ready = 0;
#pragma omp parallel sections
  {
    for (int seen = 0; seen == 0;) { // error: {waits for another thread}
#pragma omp atomic read
      seen = is_ready;
    }
#pragma omp section
#pragma omp atomic write
    is_ready = 1;
  }
  return x * is_ready;
}

SG_DIFFERENTIABLE inline double nested(double x) {
  double total = 0;
#pragma omp parallel if (false)
#pragma omp parallel num_threads(2) reduction(+ : total) // error: {a nested region}
  total += x;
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
