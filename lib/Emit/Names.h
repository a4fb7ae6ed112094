#pragma once

#include "Ops/Ops.h"

#include <unordered_map>

namespace sgc {

// Calls `visit(identifier, isQualified)` for each one in generated code, outside its comments.
void forEachIdentifier(llvm::StringRef code, llvm::function_ref<void(llvm::StringRef, bool)> visit);

// Hands out C++ names that are the user's own where they can be, and never hide anything that generated code uses.
class Names {
public:
  // Gives every value one name that is no identifier, for a draft that shows which names the code itself uses.
  Names() = default;
  explicit Names(llvm::StringRef draft);

  std::string fresh(llvm::StringRef wanted);
  const std::string& of(const Value* value);
  const std::string& of(const Function* function);
  void share(const Value* value, const Value* with);
  // Lets the next function use the same variable names.
  void forgetVariables();

private:
  bool isDraft = true;
  llvm::StringSet<> global, local;
  llvm::StringMap<unsigned> suffixes;
  std::unordered_map<const void*, std::string> names;
};

} // namespace sgc
