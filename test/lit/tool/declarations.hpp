// Entry points and custom rules whose signatures cannot work.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

struct Model {
  SG_DIFFERENTIABLE double member(double x) { return x; } // error: {must be a named free function}
};

SG_DIFFERENTIABLE double declared_only(double x); // error: {has no body here}

SG_DIFFERENTIABLE inline int whole(double x) { return x; } // error: {something that has a derivative}

SG_DIFFERENTIABLE inline double pointed(const double* x) { return *x; } // error: {derivative of type 'const double *'}

double f(double x);
double g(double x);
double h(double x);

SG_PULLBACK_OF(missing) void for_nothing(double, const double&, double&); // error: {no such function}
SG_PULLBACK_OF(f) void too_short(double, const double&); // error: {does not fit 'f'}
SG_PULLBACK_OF(g) void by_value(double, const double&, double d_x); // error: {a reference that is not const}
SG_PULLBACK_OF(h) void first(double, const double&, double&);
SG_PULLBACK_OF(h) void second(double, const double&, double&); // error: {already has such a rule}
