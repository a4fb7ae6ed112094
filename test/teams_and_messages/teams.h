// Functions with their own OpenMP. None depends on the order in which threads run, except by rounding.
#pragma once

#include <shardgrad/annotations.h>

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace teams {

using Reals = std::vector<double>;

inline Reals field(const Reals& x, int n) {
  Reals u(n);
#pragma omp parallel for
  for (int i = 0; i < n; ++i) u[i] = std::sin(0.3 * i * x[0]) + x[i % 3];
  return u;
}

inline double squares(const Reals& u) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (std::size_t i = 0; i < u.size(); ++i) total += u[i] * u[i] / static_cast<double>(1 + i % 5);
  return total;
}

SG_DIFFERENTIABLE SG_WITH(jvp, hvp) inline double stencil(const Reals& x, int n) {
  Reals u = field(x, n * n), next(u);
  for (int step = 0; step < 3; ++step) {
#pragma omp parallel for schedule(static)
    for (int i = 1; i < n - 1; ++i)
      for (int j = 1; j < n - 1; ++j) {
        const int k = i * n + j;
        next[k] = u[k] + 0.1 * x[1] * (u[k - n] * u[k + 1] - u[k + n] * u[k - 1]);
      }
    u.swap(next);
  }
  return squares(u);
}

SG_DIFFERENTIABLE inline double gathered(const Reals& x, int n) {
  const Reals u = field(x, n);
  Reals v(n), bins(5);
  int count = 0;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < n; ++i) {
    v[i] = u[i * i % n] * u[(i + 1) % n];
#pragma omp atomic
    bins[i % 5] += v[i];
#pragma omp atomic
    ++count;
  }
  return squares(v) + squares(bins) / count;
}

SG_DIFFERENTIABLE inline double clauses(const Reals& x, int n) {
  const Reals u = field(x, n);
  double scratch = x[0], scale = x[1], last = 0, most = -9, product = 1, sums[2] = {0, x[2]};
#pragma omp parallel for collapse(2) private(scratch) firstprivate(scale) lastprivate(last) reduction(max : most)      \
    reduction(* : product) reduction(+ : sums[ : 2])
  for (int i = 0; i < n / 2; ++i)
    for (int j = 0; j < 2; ++j) {
      scratch = scale * u[2 * i + j];
      last = scratch * scratch;
      most = std::max(most, scratch);
      product *= 1 + 0.01 * scratch;
      sums[j] += scratch;
    }
  return scratch * last + most * product + sums[0] * sums[1];
}

SG_DIFFERENTIABLE inline double other_loops(const Reals& x, int n) {
  Reals u = field(x, n);
  double total = 0;
#pragma omp parallel for
  for (double& each : u) each *= each;
#pragma omp parallel for collapse(2) reduction(+ : total)
  for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j) total += u[i] * std::sin(u[j]);
  return total;
}

// Its value depends on how many threads there are.
SG_DIFFERENTIABLE inline double by_thread(const Reals& x, int n) {
  const Reals u = field(x, n);
  Reals parts(3);
  double total = 0, mean = 0;
#pragma omp parallel num_threads(3)
  {
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    double own = 0;
    for (int i = thread; i < n; i += threads) own += u[i] * u[i];
    parts[thread] = std::sqrt(1 + own);
#pragma omp barrier
#pragma omp single
    mean = (parts[0] + parts[1] + parts[2]) / 3;
#pragma omp for nowait
    for (int i = 0; i < n; ++i) own += u[i] * mean;
#pragma omp critical
    total += std::sin(0.1 * own) * parts[(thread + 1) % threads];
  }
  return total;
}

inline void relax(const Reals& u, Reals& v, double rate) {
#pragma omp for
  for (std::size_t i = 1; i < u.size() - 1; ++i) v[i] = u[i] + rate * u[i - 1] * u[i + 1];
}

SG_DIFFERENTIABLE inline double one_region(const Reals& x, int n) {
  Reals u = field(x, n), v(u);
  double first = 0, second = 0;
#pragma omp parallel
  {
    for (int step = 0; step < 3; ++step) {
      relax(u, v, 0.1 * x[2]);
#pragma omp single
      u.swap(v);
    }
#pragma omp sections
    {
#pragma omp section
      first = u[1] * v[2];
#pragma omp section
      second = std::cos(u[3]);
    }
  }
  return squares(u) + first * second;
}

} // namespace teams
