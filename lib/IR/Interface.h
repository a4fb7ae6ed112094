// The C++ signatures of a file's entry points: what the frontend tells the emitter besides the IR.
#pragma once

#include "IR/IR.h"

#include <llvm/Support/JSON.h>

#include <functional>

namespace sgc {

// Types are spelled so that they mean the same in any scope.
struct Parameter {
  std::string name;
  std::string declaredType;
  std::string gradientType; // empty if it has no derivative
  std::string defaultValue;
  bool isLocal = false;      // so it may differ between ranks
  bool isCompared = false;   // between ranks, if the entry is collective
  bool lacksDefault = false; // a default constructor, so its gradient starts as a copy
  bool mayHaveGaps = false;  // between its entries, unlike its gradient
  bool holdsViews = false;   // among its parts, so its gradient has another layout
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
  std::string callee;                // an expression for a free function that takes `parameters`
  std::string header;                // that first declares it, unless that is the main file
  std::vector<Namespace> namespaces; // outermost first
  std::vector<TemplateParameter> templateParameters;
  bool isOverloaded = false;         // or an instantiation
  bool isMember = false;             // so another class may have an entry point of its name, in any file
  std::vector<Parameter> parameters; // a member's object is the first
  std::string resultType;
  bool hasAux = false;
  bool isScalar = false; // its value, leaving out the aux, is one real
  bool takesShards = false, givesShards = false;
  bool isInternal = false; // only the generated source declares its functions
  bool wantsVjp = true, wantsJvp = false, wantsHvp = false, wantsJacobian = false, wantsHessian = false;
  bool wantsValue = false;   // from generated code, for Python to call in place of the function itself
  std::string gradArguments; // in angle brackets, if its value is that of `grad` for plain code
  // Takes a pointer to the place for the result, then a pointer to each argument.
  Function* function = nullptr;
};

// A class that generated code takes apart for the runtime. Each use lists the members that matter to it, in order.
struct Record {
  struct Member {
    enum Kind : std::uint8_t {
      Field,
      Reference, // a field that is one
      Base,
      View, // made from the object, to stand for some of its fields
    };

    Kind kind;
    std::string name; // a field's path from the object, or else a type
    bool isAccessible = true;
    bool isDifferentiable = false, hasDefault = false;
    bool hasMaps = false;          // of reals, which have derivatives only in a parameter
    std::string gradientType = {}; // if it has a derivative and the record holds views
  };

  std::string type;
  bool isAccessible = true;
  std::vector<Member> members;
  bool isClass = false;    // and not a plain struct
  bool holdsViews = false; // so its gradient is of another type, which owns their entries
};

// What a Python module needs to know of the entry points.
struct Bindings {
  llvm::json::Array types, entries; // as runtime/python/shardgrad/_description.py reads them
  std::vector<Record> structs;      // with the fields of their bases
};

struct Interface {
  std::vector<Entry> entries;
  std::vector<Entry> gradients;       // one for each instantiation of `grad`
  std::vector<Record> differentiated; // each after those it holds
  std::vector<Record> compared;       // within replicated arguments, with the members that make up their values
  // Reports the types that cannot be bound, so it runs only on request. It works while the file is being compiled.
  std::function<Bindings()> describeBindings;
  // Whether a word is a keyword or a macro. It too works while the file is being compiled.
  std::function<bool(llvm::StringRef)> isReserved;
};

} // namespace sgc
