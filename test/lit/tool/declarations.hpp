// Entry points and custom rules whose signatures cannot work.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <deque>
#include <map>
#include <memory>
#include <valarray>
#include <vector>

struct Model {
  double scale;
  SG_DIFFERENTIABLE double changes(double x) { return x; } // error: {must be const}
  SG_DIFFERENTIABLE double operator-(double x) const { return x; } // error: {a named function or an operator()}
  SG_DIFFERENTIABLE SG_WITH(self) static double alone(double x) { return x; } // error: {a member that is not static}
  SG_DIFFERENTIABLE static double twin(double x) { return x; } // note: {this is the other}

private:
  SG_DIFFERENTIABLE double secret(double x) const { return x; } // error: {must be public}
  struct Inner {
    SG_DIFFERENTIABLE double within(double x) const { return x; } // error: {cannot name this member's class}
  };
};

struct Counter {
  int count;
  SG_DIFFERENTIABLE static double twin(double x) { return x; } // error: {gives 'twin_vjp' and the rest}
  SG_DIFFERENTIABLE SG_WITH(self) double times(double x) const { return x; } // error: {no field of it has a derivative}
};

class Unique {
  double scale;
  std::unique_ptr<int> state;

public:
  SG_DIFFERENTIABLE SG_WITH(self) double get() const { return scale; } // error: {cannot be copied}
};

class Sharing {
  double scale;
  std::shared_ptr<const std::vector<double>> table; // note: {because of this field}

public:
  SG_DIFFERENTIABLE SG_WITH(self) double get() const { return scale; } // error: {may lead to reals}
};

SG_DIFFERENTIABLE inline int whole(double x) { return x; } // error: {something that has a derivative}

SG_DIFFERENTIABLE inline double pointed(const double* x) { return *x; } // error: {derivative of type 'const double *'}

struct Named {
  double scale;
  std::pair<int, std::deque<double>> rates; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double by_name(const Named& p) { return p.scale; } // error: {type 'std::deque<double>'}

struct Sliced {
  double scale;
  std::valarray<double> weights; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double sliced(const Sliced& p) { return p.scale; } // error: {type 'std::valarray<double>'}

struct ByAddress {
  double scale;
  std::map<const Model*, double> rates; // note: {because of this field}
};
SG_DIFFERENTIABLE inline double by_address(const ByAddress& p) { return p.scale; } // error: {type 'std::map<const Model *, double>'}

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

void idle(double x);
SG_PULLBACK_OF(idle) void of_idle(double, double&); // error: {must return a value, or write}
void doubled(double& x);
SG_PUSHFORWARD_OF(doubled) void leaves_tangent(double, double d_x); // error: {updates the tangent}
template <auto N> double scaled(double x) { return N * x; }
constexpr int two = 2;
inline double both(double x) { return scaled<two>(scaled<3>(x)); }
SG_PULLBACK_OF(scaled<two>) void for_which(double, double, double&); // error: {fits several instantiations}
