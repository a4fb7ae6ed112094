#include "Frontend/Lowering/Exports.h"

#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/Symbols.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

namespace sgc {
using namespace clang;

namespace {

// Offers what no lowered code has mentioned, since another file or a pointer from native code may lead there.
class OfferFinder {
public:
  explicit OfferFinder(Unit& unit) : unit(unit) {}

  void visitAll(const DeclContext* context) {
    for (const Decl* decl : llvm::to_vector(context->decls())) visit(decl);
  }

private:
  void visit(const Decl* decl) {
    if (const auto* friendship = dyn_cast<FriendDecl>(decl)) decl = friendship->getFriendDecl();
    if (!decl || decl->isInvalidDecl() || !seen.insert(decl).second) return;
    if (const auto* space = dyn_cast<NamespaceDecl>(decl);
        space && space->getParent()->getRedeclContext()->isTranslationUnit()) {
      if (space->isStdNamespace()) return visitWrappers(space);
      if (llvm::is_contained({"shardgrad", "__gnu_cxx", "__cxxabiv1"}, simpleName(space))) return;
    }
    const auto visitEach = [&](auto instances) {
      for (const Decl* each : llvm::to_vector(instances)) visit(each);
    };
    if (const auto* pattern = dyn_cast<ClassTemplateDecl>(decl)) visitEach(pattern->specializations());
    else if (const auto* pattern = dyn_cast<FunctionTemplateDecl>(decl)) visitEach(pattern->specializations());
    else if (decl->isTemplated()) return;
    else if (const auto* function = dyn_cast<FunctionDecl>(decl)) visitFunction(function);
    else if (const auto* record = dyn_cast<CXXRecordDecl>(decl)) visitClass(record);
    else if (const auto* variable = dyn_cast<VarDecl>(decl); variable && !isLibrary(variable))
      findAddresses(variable->getInit());
    else if (isa<NamespaceDecl, LinkageSpecDecl>(decl)) visitAll(cast<DeclContext>(decl));
  }

  // A std::function that native code made holds pointers to these.
  void visitWrappers(const NamespaceDecl* space) {
    const auto* pattern = space->lookup(&unit.ast.Idents.get("_Function_handler")).find_first<ClassTemplateDecl>();
    if (!pattern || !seen.insert(pattern).second) return;
    for (const CXXRecordDecl* wrapper : llvm::to_vector(pattern->specializations()))
      for (const CXXMethodDecl* method : wrapper->methods())
        if (method->isStatic() && method->isUsed()) offerAsTarget(unit, method);
  }

  void visitFunction(const FunctionDecl* function) {
    const bool hasRule = static_cast<bool>(unit.rules.of(function));
    const bool isHere = unit.home.empty();
    if (isHere && hasRule) offerFunction(unit, function);
    if (!function->doesThisDeclarationHaveABody() || isLibrary(function)) {
      if (isHere && hasRule) offerAsTarget(unit, function);
      return;
    }
    const bool isStrong = !isDiscardableGVALinkage(unit.ast.GetGVALinkageForFunction(function));
    if (function->isExternallyVisible() && (isHere || isStrong) && !function->isMain() &&
        unit.treatmentOf(function) != Treatment::Native)
      offerFunction(unit, function);
    // Any function beside the entry point may be passed to it.
    if (isHere && !hasThis(function) && !annotation(function, "")) offerAsTarget(unit, function);
    findAddresses(function->getBody());
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
      for (const CXXCtorInitializer* initializer : constructor->inits()) findAddresses(initializer->getInit());
    visitAll(function);
  }

  void visitClass(const CXXRecordDecl* record) {
    if (!record->isThisDeclarationADefinition() || record->isInjectedClassName()) return;
    // A template's virtual members need not compile unless an object is made.
    const bool isMade = !record->getTemplateInstantiationPattern() ||
                        llvm::any_of(record->methods(),
                                     [](const CXXMethodDecl* each) {
                                       return each->isVirtual() && !isa<CXXDestructorDecl>(each) && each->hasBody();
                                     }) ||
                        llvm::any_of(record->ctors(), [](const Decl* each) { return each->isUsed(); });
    if (record->isDynamicClass() && !record->isAbstract() && isMade) offerClass(unit, DynamicType::of(record));
    visitAll(record);
  }

  void findAddresses(const Stmt* statement) {
    if (!statement) return;
    if (const auto* use = dyn_cast<DeclRefExpr>(statement); use && !use->isInstantiationDependent())
      if (const auto* function = dyn_cast<FunctionDecl>(use->getDecl()); function && !hasThis(function))
        offerAsTarget(unit, function);
    if (const auto* lambda = dyn_cast<LambdaExpr>(statement); lambda && !lambda->isGenericLambda())
      if (const FunctionDecl* invoker = lambda->getLambdaClass()->getLambdaStaticInvoker();
          invoker && invoker->isUsed())
        offerAsTarget(unit, invoker);
    const auto* call = dyn_cast<CallExpr>(statement);
    for (const Stmt* child : statement->children())
      if (!call || child != call->getCallee() || !isa<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts()))
        findAddresses(child);
  }

  Unit& unit;
  llvm::DenseSet<const Decl*> seen;
};

void offerAll(Unit& unit) {
  if (!std::exchange(unit.hasOfferedAll, true)) OfferFinder(unit).visitAll(unit.ast.getTranslationUnitDecl());
}

// A file in C has no prelude, so its calls of the C library and of BLAS get their replacements here.
void offerModel(Unit& unit, StringRef name) {
  for (const Decl* each : llvm::to_vector(unit.ast.getTranslationUnitDecl()->lookup(&unit.ast.Idents.get(name))))
    if (const auto* function = dyn_cast<FunctionDecl>(each);
        function && function->isExternC() && unit.modelOf(function))
      offerFunction(unit, function);
}

// Lowering a definition may offer more.
std::vector<Definition> lowerOffers(Unit& unit, llvm::function_ref<std::vector<StringRef>()> keys) {
  std::vector<Definition> found;
  for (bool isNew = true; std::exchange(isNew, false);) {
    found.clear();
    for (const StringRef key : keys()) isNew |= unit.offers.lower(key, found);
    unit.lowerPending();
  }
  for (const Definition& each : found) unit.markUsed(each.function), unit.markUsed(each.test);
  return found;
}

} // namespace

std::vector<Definition> lowerDefinitions(Unit& unit, const Symbol& symbol) {
  if (symbol.binding == Symbol::Direct && !unit.offers.has(symbol.key)) offerModel(unit, symbol.name);
  if (symbol.binding != Symbol::Direct || !unit.offers.has(symbol.key)) offerAll(unit);
  return lowerOffers(unit, [&] { return std::vector{symbol.key}; });
}

std::vector<Definition> lowerAllDefinitions(Unit& unit) {
  offerAll(unit);
  return lowerOffers(unit, [&] { return unit.offers.keys(); });
}

} // namespace sgc
