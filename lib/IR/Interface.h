// The C++ signatures of a file's entry points: what the frontend tells the emitter besides the IR.
#pragma once

#include "IR/Bindings.h"
#include "IR/IR.h"

#include <functional>

namespace sgc {

// Types are spelled so that they mean the same in any scope.
struct Parameter {
  std::string name;
  std::string declaredType;
  std::string gradientType; // empty if it has no derivative
  std::string defaultValue;
};

struct Entry {
  struct Namespace {
    std::string name;
    bool isInline;
  };
  struct TemplateParameter {
    bool isType;
    std::string argument;
  };

  std::string name;
  std::string callee;                // an expression for the function itself
  std::string header;                // that first declares it, unless that is the main file
  std::vector<Namespace> namespaces; // outermost first
  std::vector<TemplateParameter> templateParameters;
  bool isOverloaded = false; // or an instantiation
  std::vector<Parameter> parameters;
  std::string resultType;
  bool hasAux = false;
  bool isScalar = false; // its value, leaving out the aux, is one real
  bool wantsJvp = false, wantsHvp = false;
  // Takes a pointer to the place for the result, then a pointer to each argument.
  Function* function = nullptr;
};

// An aggregate that crosses the boundary, with its members in order.
struct Aggregate {
  std::string type;
  std::vector<std::string> differentiable, data; // as expressions on an object `x`
};

struct Interface {
  std::vector<Entry> entries;
  std::vector<Aggregate> aggregates; // each after those it holds
  // Reports the types that cannot be bound, so it runs only on request. It works while the file is being compiled.
  std::function<Bindings()> describeBindings;
};

} // namespace sgc
