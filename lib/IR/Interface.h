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
  bool isLocal = false;    // so it may differ between ranks
  bool isCompared = false; // between ranks, if the entry is collective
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
  bool takesShards = false;
  bool wantsJvp = false, wantsHvp = false;
  // Takes a pointer to the place for the result, then a pointer to each argument.
  Function* function = nullptr;
};

// An aggregate that crosses the boundary, with its members in order.
struct Aggregate {
  std::string type;
  std::vector<std::string> differentiable, data; // as expressions on an object `x`
};

// A class within a replicated argument, with the parts that make up its value.
struct ComparedClass {
  struct Name {
    std::string text;
    bool isAccessible;
  };
  struct Member {
    std::string path;
    bool isPublic, isReference;
  };

  Name type;
  std::vector<Name> bases;
  std::vector<Member> members;
};

struct Interface {
  std::vector<Entry> entries;
  std::vector<Aggregate> aggregates; // each after those it holds
  std::vector<ComparedClass> comparedClasses;
  // Reports the types that cannot be bound, so it runs only on request. It works while the file is being compiled.
  std::function<Bindings()> describeBindings;
};

} // namespace sgc
