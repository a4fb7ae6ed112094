// The types that the runtime takes apart: parameters, results, and what crosses ranks or reaches a custom rule.
#pragma once

#include "Frontend/AST/Spelling.h"
#include "IR/Interface.h"

namespace sgc {

// Whether generated code can name it and assign to it.
bool isSettable(const clang::FieldDecl* field);

class Boundary {
public:
  std::vector<Record> records;

  explicit Boundary(const Speller& spell) : spell(spell) {}

  // Describes the structs within `type`. Returns the part whose reals the runtime cannot reach, or a null type.
  clang::QualType describe(clang::QualType type, bool mayBeSpan = true);
  std::string gradientType(clang::QualType type) const;

private:
  clang::QualType describeRecord(clang::QualType type);

  const Speller& spell;
  llvm::DenseMap<const clang::CXXRecordDecl*, clang::QualType> known;
};

} // namespace sgc
