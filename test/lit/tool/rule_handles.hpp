// A copy of a handle shares what it refers to, so the gradient throws unless the handle is the caller's.
// RUN: %shardgrad %s -o %t -- %include
// RUN: grep -o 'rule_handles.hpp:[0-9]*: a custom rule cannot copy' %t/rule_handles.sg.cpp | sort -u -t: -k2n \
// RUN:   | FileCheck %s --implicit-check-not=rule_handles
#include <shardgrad/annotations.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Named {
  std::string_view name;
};
struct Weighted {
  double weight;
  SG_CONST std::shared_ptr<double> scale;
};
using Callback = std::function<double()>;
using Pointers = std::map<int, double*>;
using Owner = std::map<std::string, std::vector<int>>;

#define RULE(name, Type)                      \
  double name(double x, SG_CONST Type data); \
  SG_PULLBACK_OF(name) void name##_pullback(double, Type, const double&, double&);
RULE(shared, const std::shared_ptr<double>&)
RULE(called, const Callback&)
RULE(named, const Named&)
RULE(pointed, const Named*)
RULE(mapped, const Pointers&)
RULE(owned, const Owner&)
RULE(text, std::string_view)
double weigh(const Weighted& w);
SG_PULLBACK_OF(weigh) void weigh_pullback(const Weighted&, const double&, Weighted&);

Callback make_callback();

SG_DIFFERENTIABLE inline double local_handles(double x) {
  const auto scale = std::make_shared<double>(2);
  std::string name(30, '+');
  Named view;
  view.name = name;
  x = shared(x, scale); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = called(x, make_callback()); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = named(x, view); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = pointed(x, &view); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = mapped(x, Pointers()); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = weigh({x, scale}); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = owned(x, Owner());
  x = text(x, name);
  *scale = name[0] = '-';
  return x;
}

inline std::shared_ptr<double> global_scale;

SG_DIFFERENTIABLE inline double changed_later(double x, SG_CONST const std::shared_ptr<double>& scale) {
  x = shared(x, scale); // CHECK: rule_handles.hpp:[[@LINE]]:
  x = shared(x, global_scale); // CHECK: rule_handles.hpp:[[@LINE]]:
  *scale = *global_scale = 5;
  return x;
}
