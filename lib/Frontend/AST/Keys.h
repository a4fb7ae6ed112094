// Names for functions and types that are the same in every file, and differ for what is local to one.
#pragma once

#include <clang/AST/Mangle.h>

namespace sgc {

class Keys {
public:
  // `home` tells this file from the others.
  Keys(clang::ASTContext& ast, const std::string& home);

  std::string of(const clang::FunctionDecl* function) const;
  std::string of(clang::QualType type) const;
  // Of a function's type, whatever it may throw.
  std::string ofSignature(clang::QualType result, llvm::ArrayRef<clang::QualType> parameters) const;
  // What the linker calls a static variable, and the guard of its initialisation.
  std::string symbolOf(const clang::VarDecl* variable) const;
  std::string guardOf(const clang::VarDecl* variable) const;
  // What std::type_info::name gives.
  std::string runTimeName(clang::QualType type) const;

private:
  clang::ASTContext& ast;
  const std::string& home;
  std::unique_ptr<clang::MangleContext> mangler;
};

} // namespace sgc
