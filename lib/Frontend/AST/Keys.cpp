#include "Frontend/AST/Keys.h"

#include <clang/AST/ASTContext.h>

namespace sgc {
using namespace clang;

namespace {

std::string textOf(llvm::function_ref<void(llvm::raw_ostream&)> write) {
  std::string text;
  llvm::raw_string_ostream out(text);
  write(out);
  return text;
}

GlobalDecl globalOf(const FunctionDecl* function) {
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function)) return {constructor, Ctor_Complete};
  if (const auto* destructor = dyn_cast<CXXDestructorDecl>(function)) return {destructor, Dtor_Complete};
  return function;
}

} // namespace

Keys::Keys(ASTContext& ast, const std::string& home) : ast(ast), home(home), mangler(ast.createMangleContext()) {}

std::string Keys::of(const FunctionDecl* function) const {
  const std::string name = mangler->shouldMangleDeclName(function)
                               ? textOf([&](auto& out) { mangler->mangleName(globalOf(function), out); })
                               : function->getNameAsString();
  return function->isExternallyVisible() ? name : name + " in " + home;
}

std::string Keys::of(QualType type) const {
  return isExternallyVisible(type->getLinkage()) ? runTimeName(type) : runTimeName(type) + " in " + home;
}

std::string Keys::ofSignature(QualType result, ArrayRef<QualType> parameters) const {
  return of(ast.getFunctionType(result, parameters, {}));
}

std::string Keys::symbolOf(const VarDecl* variable) const {
  return textOf([&](auto& out) { mangler->mangleName(variable, out); });
}

std::string Keys::guardOf(const VarDecl* variable) const {
  return textOf([&](auto& out) { mangler->mangleStaticGuardVariable(variable, out); });
}

std::string Keys::runTimeName(QualType type) const {
  const std::string symbol =
      textOf([&](auto& out) { mangler->mangleCXXRTTIName(type.getCanonicalType().getUnqualifiedType(), out); });
  return symbol.substr(StringRef("_ZTS").size());
}

} // namespace sgc
