// The parts of the source, outside system headers, that the lowered functions are made from.
#pragma once

#include "Frontend/Lowering/Unit.h"

namespace sgc {

class UsedCode {
public:
  llvm::SetVector<const clang::VarDecl*> globals;
  llvm::DenseSet<const clang::TagDecl*> constructed; // in system headers too
  bool dependsOnSignOfChar = false;
  clang::SourceLocation assertionWithEffects; // the last, if any

  // Also tells `unit` of the layouts that reach the IR as constants.
  explicit UsedCode(Unit& unit);

  void add(clang::SourceRange range);
  bool overlaps(clang::SourceRange range) const;

private:
  bool isNew(const clang::Decl* decl);
  void visit(const clang::Decl* decl);
  void visit(const clang::Stmt* statement);
  void visit(clang::QualType type);
  void noteConstructed(clang::QualType type);
  void noteConstructed(const clang::Stmt* statement);
  void noteLayouts(const clang::Stmt* statement);

  Unit& unit;
  const clang::SourceManager& sources;
  llvm::DenseSet<const void*> seen;
  llvm::DenseMap<clang::FileID, llvm::SetVector<std::pair<unsigned, unsigned>>> ranges; // as offsets
};

} // namespace sgc
