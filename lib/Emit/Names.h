#pragma once

#include "IR/IR.h"

#include <unordered_map>

namespace sgc {

// Hands out C++ names that are the user's own where they can be, and never hide anything that generated code uses.
class Names {
public:
  Names();

  std::string fresh(llvm::StringRef wanted);
  const std::string& of(const Value* value);
  const std::string& of(const Function* function);
  void share(const Value* value, const Value* with);
  // Lets the next function use the same variable names.
  void forgetVariables();

private:
  llvm::StringSet<> global, local;
  llvm::StringMap<unsigned> suffixes;
  std::unordered_map<const void*, std::string> names;
};

} // namespace sgc
