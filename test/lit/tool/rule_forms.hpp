// Rules that are templates, or whose functions write, and that cannot be used as they are.
// RUN: not %shardgrad %s -o %t -- %include 2>&1 | %expect %s
#include <shardgrad/annotations.h>

#include <memory>

template <class T> T lacking(T x) { return x; }
template <class T> SG_PULLBACK_OF(lacking) void lacks_cotangent(T, T& d_x) { d_x += 1; }

template <class T> T twice(T x) { return x; }
template <class T> SG_PULLBACK_OF(twice) void one(T, T d, T& d_x) { d_x += d; }
template <class T> SG_PULLBACK_OF(twice) void other(T, T d, T& d_x) { d_x += d; }

template <class T> T copied(T x) { return x; }
SG_PULLBACK_OF(copied) void adds_to_a_copy(auto, auto, auto) {}

template <class F> double applied(F f, double x) { return f(x); }
template <class F> SG_PULLBACK_OF(applied) void of_a_lambda(F, double, double d, double& d_x) { d_x += d; }

double owning(double x, std::unique_ptr<int>& state);
SG_PULLBACK_OF(owning) void of_an_owner(double, const std::unique_ptr<int>&, double, double&);

struct Base {
  virtual ~Base() = default;
};
double slicing(double x, Base& state);
SG_PULLBACK_OF(slicing) void of_a_base(double, const Base&, double, double&);

void doubling(double& x);
SG_PULLBACK_OF(doubling) inline void halving(double, double& d_x) { d_x *= 2; }

SG_DIFFERENTIABLE inline double f(double x, std::unique_ptr<int>& state, Base& base) {
  x += lacking(x); // error: {its pullback template does not fit}
  x += twice(x); // error: {more than one pullback template fits}
  x += copied(x); // error: {a reference that is not const}
  x += applied([](double y) { return y; }, x); // error: {would need a lambda}
  x += owning(x, state); // error: {must copy and assign what it writes to 'state'}
  x += slicing(x, base); // error: {only a base class}
  return x;
}

SG_DIFFERENTIABLE inline double changes_its_parameter(double& x) {
  doubling(x); // error: {changes a differentiable parameter}
  return x;
}
