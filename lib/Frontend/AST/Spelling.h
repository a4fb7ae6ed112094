// C++ text for types and declarations that means the same in any scope.
#pragma once

#include <clang/Sema/Sema.h>

#include <string>

namespace sgc {

enum class MemberAccess : std::uint8_t { Public, Any };

// Closures, local classes and private members have no name outside their scope.
bool isNameable(clang::QualType type, MemberAccess access = MemberAccess::Public);
bool isNameable(const clang::NamedDecl* decl, MemberAccess access = MemberAccess::Public);

// Whether it is in an unnamed namespace, and its qualified name finds something outside that.
bool isHiddenByOuterName(const clang::NamedDecl* decl);

class Speller {
public:
  explicit Speller(clang::Sema& sema);

  std::string type(clang::QualType type) const;
  // As the user wrote it where that is safe, which keeps std::size_t from becoming unsigned long.
  std::string declaredType(clang::QualType type) const;
  std::string qualifiedName(const clang::NamedDecl* decl) const;
  // The name to call a function by, with the template arguments that a call could not deduce.
  std::string callee(const clang::FunctionDecl* function) const;
  std::string functionAddress(const clang::FunctionDecl* function) const;
  std::string templateArguments(llvm::ArrayRef<clang::TemplateArgument> arguments) const;
  llvm::ArrayRef<clang::TemplateArgument> undeducedArguments(const clang::FunctionDecl* function) const;

private:
  std::string scopeOf(const clang::Decl* decl) const;
  std::string unqualifiedName(const clang::NamedDecl* decl) const;

  clang::Sema& sema;
  clang::PrintingPolicy policy;
};

} // namespace sgc
