// Finds the members of the classes in replicated arguments, so that generated code can take their fingerprints.
#pragma once

#include "Frontend/AST/Spelling.h"
#include "IR/Interface.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether a parameter or field of this type has a value that means the same on every rank.
bool isComparable(clang::QualType type);

class ComparedClasses {
public:
  std::vector<Record> records;

  explicit ComparedClasses(const Speller& spell) : spell(spell) {}

  // Describes each class within `type` that the runtime cannot take apart itself.
  void add(clang::QualType type);

private:
  void addFields(Record& described, const clang::CXXRecordDecl* record, const std::string& path);

  const Speller& spell;
  llvm::DenseSet<const clang::CXXRecordDecl*> seen;
};

} // namespace sgc
