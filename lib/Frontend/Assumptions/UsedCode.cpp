#include "Frontend/Assumptions/UsedCode.h"

#include <clang/Basic/SourceManager.h>

namespace sgc {
using namespace clang;

namespace {

bool mayChangeOperands(const FunctionDecl* function) {
  const auto isConstMethod = [](const NamedDecl* each) {
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(each->getAsFunction());
    return method && method->isConst();
  };
  // One with a const overload, such as operator[], only gives access.
  if (const auto* method = dyn_cast<CXXMethodDecl>(function);
      method && method->isInstance() &&
      llvm::none_of(method->getParent()->lookup(method->getDeclName()), isConstMethod))
    return true;
  return llvm::any_of(function->parameters(), [](const ParmVarDecl* parameter) {
    const QualType target = parameter->getType()->getPointeeType();
    return !target.isNull() && !target.isConstQualified() && !parameter->getType()->isRValueReferenceType();
  });
}

bool hasVisibleEffects(const Stmt* statement) {
  if (!statement) return false;
  if (const auto* e = dyn_cast<BinaryOperator>(statement); e && e->isAssignmentOp()) return true;
  if (const auto* e = dyn_cast<UnaryOperator>(statement); e && e->isIncrementDecrementOp()) return true;
  if (const auto* e = dyn_cast<CallExpr>(statement);
      e && e->getDirectCallee() && mayChangeOperands(e->getDirectCallee()))
    return true;
  return llvm::any_of(statement->children(), hasVisibleEffects);
}

bool isAssertion(const ConditionalOperator* choice) {
  const auto* call = dyn_cast<CallExpr>(choice->getFalseExpr()->IgnoreParenImpCasts());
  return call && call->getDirectCallee() && cName(call->getDirectCallee()) == "__assert_fail";
}

} // namespace

UsedCode::UsedCode(Unit& unit) : unit(unit), sources(unit.ast.getSourceManager()) {
  for (const FunctionDecl* function : unit.loweredFunctions()) {
    visit(function);
    noteConstructed(function->getBody());
    for (const ParmVarDecl* parameter : function->parameters()) noteConstructed(parameter->getType());
  }
  for (const RecordDecl* record : unit.offsetsUsed.getArrayRef().vec())
    for (const FieldDecl* field : record->fields()) visit(field);
}

void UsedCode::add(SourceRange range) {
  // A file is used at the #include that leads to it, too.
  while (range.isValid()) {
    const auto [file, begin] = sources.getDecomposedExpansionLoc(range.getBegin());
    const auto [lastFile, end] = sources.getDecomposedExpansionLoc(range.getEnd());
    if (!ranges[file].insert({begin, file == lastFile ? end : begin})) return;
    range = sources.getIncludeLoc(file);
  }
}

bool UsedCode::overlaps(SourceRange range) const {
  const auto [file, begin] = sources.getDecomposedExpansionLoc(range.getBegin());
  const unsigned first = begin, last = sources.getDecomposedExpansionLoc(range.getEnd()).second;
  const auto found = ranges.find(file);
  return found != ranges.end() &&
         llvm::any_of(found->second, [&](const auto& used) { return used.first <= last && first <= used.second; });
}

bool UsedCode::isNew(const Decl* decl) { return decl && seen.insert(decl).second && !isLibrary(decl); }

void UsedCode::visit(const Decl* decl) {
  if (const auto* function = dyn_cast_or_null<FunctionDecl>(decl); function && function->getDefinition())
    decl = function->getDefinition();
  if (!isNew(decl)) return;
  add(decl->getSourceRange());
  if (const auto* value = dyn_cast<ValueDecl>(decl)) visit(value->getType());
  if (const auto* alias = dyn_cast<TypedefNameDecl>(decl)) visit(alias->getUnderlyingType());
  if (const auto* enumerator = dyn_cast<EnumConstantDecl>(decl)) visit(enumerator->getInitExpr());
  if (const auto* variable = dyn_cast<VarDecl>(decl)) {
    if (variable->hasGlobalStorage()) globals.insert(variable);
    if (variable->getType().isConstQualified()) visit(variable->getAnyInitializer());
  }
  if (const auto* function = dyn_cast<FunctionDecl>(decl)) {
    visit(function->getReturnType());
    for (const ParmVarDecl* parameter : function->parameters()) visit(parameter);
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function))
      for (const CXXCtorInitializer* initializer : constructor->inits()) visit(initializer->getInit());
    visit(function->getBody());
  }
}

void UsedCode::visit(const Stmt* statement) {
  if (!statement) return;
  if (const auto* e = dyn_cast<Expr>(statement)) {
    if (e->isInstantiationDependent()) return; // of a generic lambda, whose instantiations are lowered
    visit(e->getType());
  }
  if (const auto* e = dyn_cast<DeclRefExpr>(statement)) {
    // Other functions are lowered, or else the real compiler reads them.
    const auto* function = dyn_cast<FunctionDecl>(e->getDecl());
    if (!function || function->isConstexpr()) visit(e->getDecl());
  }
  if (const auto* e = dyn_cast<CXXDefaultArgExpr>(statement)) visit(e->getParam()), visit(e->getExpr());
  if (const auto* e = dyn_cast<CXXDefaultInitExpr>(statement)) visit(e->getExpr());
  if (const auto* e = dyn_cast<ImplicitCastExpr>(statement);
      e && llvm::is_contained({CK_IntegralCast, CK_IntegralToFloating}, e->getCastKind()))
    dependsOnSignOfChar |= unit.ast.hasSameUnqualifiedType(e->getSubExpr()->getType(), unit.ast.CharTy);
  if (const auto* e = dyn_cast<ConditionalOperator>(statement); e && isAssertion(e) && hasVisibleEffects(e->getCond()))
    assertionWithEffects = sources.getExpansionLoc(e->getBeginLoc());
  noteLayouts(statement);
  for (const Stmt* child : statement->children()) visit(child);
}

void UsedCode::visit(QualType type) {
  if (type.isNull() || !seen.insert(type.getTypePtr()).second) return;
  if (const auto* alias = type->getAs<TypedefType>()) visit(alias->getDecl());
  else if (const TagDecl* tag = type->getAsTagDecl(); isNew(tag)) add(tag->getLocation());
  if (const auto* instance = type->getAs<TemplateSpecializationType>())
    for (const TemplateArgument& argument : instance->template_arguments()) {
      if (argument.getKind() == TemplateArgument::Type) visit(argument.getAsType());
      if (argument.getKind() == TemplateArgument::Expression) visit(argument.getAsExpr());
    }
  visit(type->getPointeeType());
}

void UsedCode::noteConstructed(QualType type) {
  if (const TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl()) constructed.insert(tag);
}

void UsedCode::noteConstructed(const Stmt* statement) {
  if (!statement) return;
  if (const auto* e = dyn_cast<Expr>(statement); e && e->isPRValue() && !e->getType().isNull())
    noteConstructed(e->getType());
  for (const Stmt* child : statement->children()) noteConstructed(child);
}

void UsedCode::noteLayouts(const Stmt* statement) {
  if (const auto* e = dyn_cast<UnaryExprOrTypeTraitExpr>(statement))
    unit.sizeOf(e->getTypeOfArgument().getNonReferenceType());
  const RecordDecl* record = nullptr;
  if (const auto* e = dyn_cast<OffsetOfExpr>(statement)) record = e->getTypeSourceInfo()->getType()->getAsRecordDecl();
  if (const auto* e = dyn_cast<DeclRefExpr>(statement); e && isa<FieldDecl>(e->getDecl()))
    record = cast<FieldDecl>(e->getDecl())->getParent();
  if (const auto* e = dyn_cast<CastExpr>(statement); e && e->getCastKind() == CK_BaseToDerived) {
    record = (e->isGLValue() ? e->getType() : e->getType()->getPointeeType())->getAsRecordDecl();
    for (const CXXBaseSpecifier* base : e->path()) unit.offsetsUsed.insert(base->getType()->getAsRecordDecl());
  }
  if (record) unit.offsetsUsed.insert(record);
}

} // namespace sgc
