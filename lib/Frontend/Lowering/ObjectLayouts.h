// Describes C++ types to the ops that allocate them.
#pragma once

#include "Ops/Memory.h"

#include <clang/AST/ASTContext.h>

namespace sgc {

class ObjectLayouts {
public:
  ObjectLayouts(const clang::ASTContext& ast, Module& module) : ast(ast), module(module) {}

  // Null if the size says all.
  const ObjectLayout* of(clang::QualType type);
  // A variable may ask for more alignment than its type has.
  const ObjectLayout* of(const clang::VarDecl* variable);

private:
  const ObjectLayout* describe(clang::QualType type, clang::CharUnits alignment);

  const clang::ASTContext& ast;
  Module& module;
  llvm::DenseMap<const clang::Type*, const ObjectLayout*> known;
};

} // namespace sgc
