// The rows of tables.h as entry points, which take the number of a row.
#pragma once

#include "tables.h"

#include <boost/math/distributions.hpp>
#include <boost/math/special_functions.hpp>
#include <boost/math/special_functions/gegenbauer.hpp>
#include <boost/math/special_functions/jacobi.hpp>
#include <shardgrad/shardgrad.h>

#include <array>
#include <cmath>

namespace functions {

namespace bm = boost::math;
using Point = std::array<double, 5>;
using Lenient = bm::policies::policy<bm::policies::domain_error<bm::policies::ignore_error>>;
using RealPoisson =
    bm::poisson_distribution<double, bm::policies::policy<bm::policies::discrete_quantile<bm::policies::real>>>;

inline double signed_lgamma(double x) {
  int sign = 0;
  const double value = bm::lgamma(x, &sign);
  return sign * value;
}

inline double both_beta_inverses(double a, double b, double p) {
  double y = 0;
  const double x = bm::ibeta_inv(a, b, p, &y);
  return x + 3 * y;
}

inline double all_jacobi_functions(double k, double u) {
  double cn = 0, dn = 0;
  const double sn = bm::jacobi_elliptic(k, u, &cn, &dn);
  return sn + 2 * cn + 4 * dn;
}

#define ROW(expression, ...)                                                                                           \
  if (row == next++) result = expression;

SG_DIFFERENTIABLE SG_WITH(hvp) inline double function(const Point& x, int row) {
  const double a = x[0], b = x[1], c = x[2], d = x[3];
  double result = 0;
  int next = 0;
  STANDARD_FUNCTIONS(ROW)
  BOOST_FUNCTIONS(ROW)
  return result;
}
#undef ROW

template <class Distribution> double all_functions(const Distribution& distribution, double x, double p) {
  return pdf(distribution, x) + 2 * cdf(distribution, x) + 5 * cdf(complement(distribution, x)) +
         quantile(distribution, p) + 2 * quantile(complement(distribution, p));
}

#define ROW(made, ...)                                                                                                 \
  if (row == next++) result = all_functions(made, a, b);

SG_DIFFERENTIABLE SG_WITH(hvp) inline double distribution(const Point& x, int row) {
  const double a = x[0], b = x[1], c = x[2], d = x[3], e = x[4];
  double result = 0;
  int next = 0;
  DISTRIBUTIONS(ROW)
  return result;
}
#undef ROW

} // namespace functions
