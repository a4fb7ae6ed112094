// Code is first written with a placeholder for each name. Every identifier in that draft is one that the code needs,
// so the real names can avoid them all. A name is used again as soon as C++'s scopes allow.
#pragma once

#include "Ops/Ops.h"

namespace sgc {

// Calls `visit(identifier, isQualified)` for each one in generated code, outside its comments.
void forEachIdentifier(llvm::StringRef code, llvm::function_ref<void(llvm::StringRef, bool)> visit);

class Names {
public:
  // Marks for the draft. The first use of a placeholder declares it, in the innermost scope.
  static constexpr const char *beginScope = "\3", *endScope = "\4";

  // A new placeholder. If `original` is another, it gets the name that that one got, where it can.
  std::string fresh(llvm::StringRef wanted, llvm::StringRef original = {});
  // Becomes an attribute if the placeholder is not used after its declaration.
  static std::string maybeUnused(llvm::StringRef placeholder) { return "\2" + placeholder.drop_front().str(); }
  // A placeholder, and after `resolve` the real name.
  const std::string& of(const Function* function);
  std::string resolve(llvm::StringRef draft, llvm::function_ref<bool(llvm::StringRef)> isReserved);

private:
  struct Name {
    std::string text;
    std::optional<std::size_t> original;
    unsigned uses = 0;
    bool isFinal = false;
  };

  std::vector<Name> names;
  llvm::DenseMap<const Function*, std::string> functions;
};

} // namespace sgc
