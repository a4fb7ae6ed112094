#include "Frontend/AST/LambdaSymbols.h"

#include "Frontend/AST/Library.h"
#include "Frontend/AST/Spelling.h"

#include <clang/AST/ExprCXX.h>

namespace sgc {
using namespace clang;

namespace {

const CXXRecordDecl* closureOf(const FunctionDecl* function) {
  const CXXRecordDecl* owner = ownerOf(function);
  if (!owner || owner->isLambda()) return owner;
  const auto arguments = typeArguments(owner);
  const CXXRecordDecl* held = simpleName(function) == "_M_invoke" && arguments.size() == 2 && isNameable(arguments[0])
                                  ? arguments[1]->getAsCXXRecordDecl()
                                  : nullptr;
  return held && held->isLambda() ? held : nullptr;
}

void listLambdas(const Stmt* statement, llvm::SmallVectorImpl<const CXXRecordDecl*>& closures) {
  if (!statement) return;
  const auto* lambda = dyn_cast<LambdaExpr>(statement);
  for (const Stmt* child : statement->children())
    if (!lambda || child != lambda->getBody()) listLambdas(child, closures);
  if (lambda && !llvm::is_contained(closures, lambda->getLambdaClass())) closures.push_back(lambda->getLambdaClass());
}

// The function or the variable that it is written in, and the lambdas there.
std::pair<const NamedDecl*, llvm::SmallVector<const CXXRecordDecl*>> scopeOf(const CXXRecordDecl* closure) {
  llvm::SmallVector<const CXXRecordDecl*> closures;
  if (const auto* function = dyn_cast<FunctionDecl>(closure->getDeclContext());
      function && !isa<CXXConstructorDecl>(function)) {
    listLambdas(function->getBody(), closures);
    return {function, closures};
  }
  for (const Decl* decl : closure->getDeclContext()->decls())
    if (const auto* variable = dyn_cast<VarDecl>(decl)) {
      closures.clear();
      listLambdas(variable->getInit(), closures);
      if (llvm::is_contained(closures, closure)) return {variable, closures};
    }
  return {};
}

bool takeSame(const CXXRecordDecl* a, const CXXRecordDecl* b) {
  const auto parametersOf = [](const CXXRecordDecl* closure) {
    return llvm::map_to_vector(closure->getLambdaCallOperator()->parameters(), [](const ParmVarDecl* each) {
      return each->getType().getCanonicalType().getUnqualifiedType();
    });
  };
  return parametersOf(a) == parametersOf(b);
}

} // namespace

const VarDecl* variableAround(const FunctionDecl* function) {
  return dyn_cast_or_null<VarDecl>(scopeOf(closureOf(function)).first);
}

std::string lambdaSymbol(const FunctionDecl* function, const Keys& keys, bool isGcc) {
  const CXXRecordDecl* closure = closureOf(function);
  // Compilers need not put implicit captures in the same order.
  if (!closure || (closure->getLambdaCaptureDefault() != LCD_None && closure->capture_size() > 1)) return "";
  const auto [scope, closures] = scopeOf(closure);
  const auto* position = llvm::find(closures, closure);
  // Some number all the lambdas of a scope, and others those with the same parameters.
  if (!scope || !isNameable(scope, MemberAccess::Any) || position == closures.end() ||
      !std::all_of(closures.begin(), position, [&](const CXXRecordDecl* each) { return takeSame(each, closure); }))
    return "";
  // Clang numbers those that are local to a file in the order that it happens to compile them.
  if (!isGcc && closure->getLambdaManglingNumber() == 0) return "";

  auto* renumbered = const_cast<CXXRecordDecl*>(closure);
  const CXXRecordDecl::LambdaNumbering own = closure->getLambdaNumbering();
  CXXRecordDecl::LambdaNumbering gccs = own;
  gccs.ManglingNumber = position - closures.begin() + 1;
  if (isa<VarDecl>(scope)) gccs.ContextDecl = const_cast<NamedDecl*>(scope);
  if (isGcc) renumbered->setLambdaNumbering(gccs);
  std::string symbol = StringRef(keys.of(function)).split(' ').first.str();
  renumbered->setLambdaNumbering(own);
  if (const std::size_t name = symbol.rfind("8__invoke");
      isGcc && ownerOf(function) == closure && name != std::string::npos)
    symbol.replace(name, StringRef("8__invoke").size(), "4_FUN");
  return symbol;
}

} // namespace sgc
