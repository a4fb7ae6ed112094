// The runtime's classes that stand for primitives.
#pragma once

#include "Ops/Primitive.h"

namespace sgc {

// The template arguments of `apply_rule` and `record_rule`: the rule, and the type of each of its arguments.
std::string ruleAndArguments(const Primitive* op);
// The class that copies an object of any of these types, given a reference to a base of it.
std::string wholeObject(llvm::ArrayRef<llvm::StringRef> types);

} // namespace sgc
