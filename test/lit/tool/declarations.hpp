// Entry points and custom rules whose signatures cannot work.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <map>
#include <memory>
#include <valarray>
#include <vector>

struct Model {
  SG_DIFFERENTIABLE double member(double x) { return x; } // error: {must be a named free function}
};

SG_DIFFERENTIABLE double declared_only(double x); // error: {has no body here}

SG_DIFFERENTIABLE inline int whole(double x) { return x; } // error: {something that has a derivative}

SG_DIFFERENTIABLE inline double pointed(const double* x) { return *x; } // error: {derivative of type 'const double *'}

struct Named {
  double scale;
  std::vector<std::map<int, double>> rates;
};
SG_DIFFERENTIABLE inline double by_name(const Named& p) { return p.scale; } // error: {type 'std::map<int, double>'}

struct Sliced {
  double scale;
  std::valarray<double> weights;
};
SG_DIFFERENTIABLE inline double sliced(const Sliced& p) { return p.scale; } // error: {type 'std::valarray<double>'}

struct WithData {
  double scale;
  SG_CONST std::map<int, double> rates;
  std::map<int, int> groups;
  std::shared_ptr<const std::vector<double>> table;
};
SG_DIFFERENTIABLE inline double with_data(const WithData& p) { return p.scale * p.rates.at(0); }

double f(double x);
double g(double x);
double h(double x);

SG_PULLBACK_OF(missing) void for_nothing(double, const double&, double&); // error: {no such function}
SG_PULLBACK_OF(f) void too_short(double, const double&); // error: {does not fit 'f'}
SG_PULLBACK_OF(g) void by_value(double, const double&, double d_x); // error: {a reference that is not const}
SG_PULLBACK_OF(h) void first(double, const double&, double&);
SG_PULLBACK_OF(h) void second(double, const double&, double&); // error: {already has such a rule}
