#include "Frontend/Lowering/Initialization.h"

#include "Frontend/AST/Statics.h"
#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Arrays.h"
#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/EvaluationOrder.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/FunctionPointers.h"
#include "Frontend/Lowering/IndexChecks.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/StaticLocals.h"

#include <llvm/ADT/ScopeExit.h>

namespace sgc {
using namespace clang;

namespace {

void initializeFromList(FunctionBuilder& b, Value* place, QualType type, ArrayRef<Expr*> items, const Expr* filler,
                        const FieldDecl* unionMember) {
  // A later item may throw.
  Values guards;
  const auto atEnd = llvm::make_scope_exit([&] { dismissGuards(b, guards); });
  const auto initializePart = [&](Value* part, QualType partType, const Expr* item) {
    initialize(b, part, partType, item);
    if (item != items.back() || filler) addGuard(b, part, partType, guards);
  };
  if (type->isAnyComplexType() || type->isArrayType()) {
    if (items.size() == 1 && isa<StringLiteral>(items[0]) && items[0]->getType()->isArrayType() &&
        b.ast.hasSameUnqualifiedType(items[0]->getType(), type))
      return initialize(b, place, items[0]);
    const auto* complex = type->getAs<ComplexType>();
    const std::int64_t stride =
        b.unit.sizeOf(complex ? complex->getElementType() : b.ast.getAsArrayType(type)->getElementType());
    for (const auto [k, item] : llvm::enumerate(items))
      initializePart(b.index(place, b.size(static_cast<std::int64_t>(k)), stride), item->getType(), item);
    const auto given = static_cast<std::int64_t>(items.size());
    if (filler)
      constructEach(b, b.index(place, b.size(given), stride), b.size(b.unit.sizeOf(type) / stride - given),
                    filler->getType(), [&](Value* element, Value*) { initialize(b, element, filler); });
    return;
  }
  const RecordDecl* record = type->getAsRecordDecl();
  if (!record || (record->isUnion() && items.empty()))
    return items.empty() ? fillWithZeros(b, place, type) : initialize(b, place, items[0]);
  const llvm::SaveAndRestore object(b.names.objectBeingInitialized, place);
  const llvm::SaveAndRestore part(b.names.base, {});
  for (const CXXBaseSpecifier& base : basesOf(record)) {
    initializePart(baseAddress(b, place, cast<CXXRecordDecl>(record), base.getType()), base.getType(), items.front());
    items = items.drop_front();
  }
  for (const FieldDecl* field : record->fields()) {
    if (items.empty() || (record->isUnion() && field != unionMember)) continue;
    b.at(items.front()->getExprLoc());
    initializePart(fieldAddress(b, place, field), field->getType(), items.front());
    items = items.drop_front();
  }
}

} // namespace

void declareVariable(FunctionBuilder& b, const VarDecl* variable, const ReturnSlot& result) {
  b.at(variable->getLocation());
  if (!variable->hasLocalStorage()) {
    if (!variable->isStaticLocal() ||
        (variable->getType().isConstant(b.ast) && variable->hasInit() && variable->getInit()->isEvaluatable(b.ast)))
      return;
    if (!canRemake(variable, b.decl)) return declareStaticLocal(b, variable);
  }
  const QualType type = variable->getType();
  bindArrayLengths(b, type);
  if (type->isVariableArrayType()) return declareVariableLengthArray(b, variable);
  const bool isResult = variable->isNRVOVariable() && livesInMemory(b.decl->getReturnType());
  const bool hasName = !isLibrary(b.decl) && !variable->isImplicit();
  Value* place = isResult ? result.place : b.scopes.allocate(type, hasName ? simpleName(variable) : "");
  if (!isResult) localAt(place)->layout = b.unit.objectLayouts.of(variable);
  b.names.variables[variable] = place;
  if (const Expr* initializer = variable->getInit())
    b.scopes.inFullExpression([&] { initialize(b, place, type, initializer); });
  destroyAtEndOf(b, b.scopes.innermost(), place, type, isResult ? result.isSet : nullptr);
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(variable))
    for (const BindingDecl* binding : decomposition->bindings())
      if (const VarDecl* holder = binding->getHoldingVar()) declareVariable(b, holder, result);
}

Value* makeTemporary(FunctionBuilder& b, QualType type, llvm::function_ref<void(Value*)> make,
                     bool outlivesExpression) {
  Scope& scope = outlivesExpression ? b.scopes.innermostBlock() : b.scopes.innermost();
  Value* place = b.scopes.allocate(type, "", &scope);
  make(place);
  destroyAtEndOf(b, scope, place, type);
  return place;
}

void initialize(FunctionBuilder& b, Value* place, QualType type, const Expr* expression) {
  if (type->isReferenceType()) b.store(place, lowerAddress(b, expression));
  else initialize(b, place, expression);
}

void initialize(FunctionBuilder& b, Value* place, const Expr* wrapped) {
  const QualType type = wrapped->getType();
  if (!livesInMemory(type)) {
    Value* scalar = lowerValue(b, wrapped);
    b.store(place, scalar);
    return;
  }
  const auto restoreThis = b.names.bindThisFor(wrapped);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return initialize(b, place, expression);

  if (const auto* e = dyn_cast<CXXConstructExpr>(expression)) return construct(b, place, e, type);
  if (const auto* e = dyn_cast<InitListExpr>(expression))
    return initializeFromList(b, place, type, e->inits(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  if (const auto* e = dyn_cast<CXXParenListInitExpr>(expression))
    return initializeFromList(b, place, type, e->getInitExprs(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(expression)) return fillWithZeros(b, place, type);
  if (const auto* text = dyn_cast<StringLiteral>(expression)) {
    fillWithZeros(b, place, type); // the array may be longer than the text
    const QualType filled = b.ast.getConstantArrayType(
        b.ast.getBaseElementType(type), llvm::APInt(64, text->getLength()), nullptr, ArraySizeModifier::Normal, 0);
    return copyTrivially(b, place, lowerAddress(b, text), filled);
  }
  if (expression->isGLValue() || isa<MemberExpr, CompoundLiteralExpr>(expression))
    return copyTrivially(b, place, lowerAddress(b, expression), type);
  if (const auto* e = dyn_cast<BinaryOperator>(expression); e && e->isAssignmentOp())
    return copyTrivially(b, place, lowerAssignment(b, e), type);
  if (const auto* e = dyn_cast<OpaqueValueExpr>(expression))
    return copyTrivially(b, place, b.names.placeholders.lookup(e), type);
  if (type->isMemberFunctionPointerType() && initializeMemberFunctionPointer(b, place, expression)) return;

  if (const auto* call = dyn_cast<CallExpr>(expression)) {
    lowerCall(b, call, place);
  } else if (const auto* conditional = dyn_cast<AbstractConditionalOperator>(expression)) {
    lowerConditional(b, conditional, place);
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) {
    Values guards;
    for (const auto [field, capture] : llvm::zip(lambda->getLambdaClass()->fields(), lambda->capture_inits())) {
      if (!capture) continue;
      initialize(b, fieldAddress(b, place, field), field->getType(), capture);
      addGuard(b, fieldAddress(b, place, field), field->getType(), guards);
    }
    dismissGuards(b, guards);
  } else if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(expression)) {
    const auto fields = llvm::to_vector(type->getAsRecordDecl()->fields());
    b.store(fieldAddress(b, place, fields[0]), lowerAddress(b, list->getSubExpr()));
    b.store(fieldAddress(b, place, fields[1]),
            b.size(b.ast.getAsConstantArrayType(list->getSubExpr()->getType())->getSExtSize()));
  } else if (const auto* loop = dyn_cast<ArrayInitLoopExpr>(expression)) {
    b.names.placeholders[loop->getCommonExpr()] = lowerAddress(b, loop->getCommonExpr()->getSourceExpr());
    constructEach(b, place, b.size(loop->getArraySize().getSExtValue()), loop->getSubExpr()->getType(),
                  [&](Value* element, Value* k) {
                    const llvm::SaveAndRestore index(b.names.arrayInitIndex, k);
                    initialize(b, element, loop->getSubExpr());
                  });
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(expression)) {
    CallSite call = forwardedCall(b, b.decl);
    call.callee = inherited->getConstructor();
    call.self = place;
    call.base = b.names.base;
    emitCall(b, call);
  } else if (const auto* binary = dyn_cast<BinaryOperator>(expression); binary && binary->isCommaOp()) {
    lowerDiscarded(b, binary->getLHS());
    initialize(b, place, binary->getRHS());
  } else if (binary && binary->getOpcode() == BO_Cmp) {
    b.store(place, lowerThreeWayComparison(b, binary));
  } else if (const auto* cast = dyn_cast<CastExpr>(expression); cast && cast->getCastKind() == CK_LValueToRValue) {
    copyTrivially(b, place, lowerAddress(b, cast->getSubExpr()), type);
  } else if (cast && cast->getCastKind() == CK_LValueToRValueBitCast) {
    b.unsupported("a bit cast between classes", "copy the members");
  } else {
    b.unsupported(llvm::Twine("this expression (") + expression->getStmtClassName() + ")",
                  type->isAnyComplexType() ? "use std::complex<double> throughout" : "write it another way");
  }
}

void construct(FunctionBuilder& b, Value* place, const CXXConstructExpr* expression, QualType whole) {
  const CXXConstructorDecl* constructor = expression->getConstructor();
  const QualType type = b.ast.getBaseElementType(whole);
  const auto base = expression->getConstructionKind() == CXXConstructionKind::Complete ? std::nullopt : b.names.base;
  if (expression->requiresZeroInitialization() && !isNativeClass(type)) {
    fillWithZeros(b, place, whole);
    for (const CXXBaseSpecifier& each : constructor->getParent()->vbases())
      if (!base && !whole->isArrayType())
        fillWithZeros(b,
                      b.field(place, DynamicType::of(constructor->getParent())
                                         .offsetOfVirtualBase(each.getType()->getAsCXXRecordDecl())),
                      each.getType());
  }
  if (constructor->isTrivial()) {
    if (constructor->isCopyOrMoveConstructor()) copyTrivially(b, place, lowerAddress(b, expression->getArg(0)), type);
    return;
  }
  const auto constructOne = [&](Value* object) {
    CallSite call{.callee = constructor, .self = object, .resultType = b.ast.VoidTy, .base = base};
    const ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
    addArguments(b, call, constructor->getType()->castAs<FunctionProtoType>(), arguments,
                 !expression->isListInitialization() && runsLastArgumentFirst(b, arguments));
    b.at(expression->getExprLoc());
    checkArguments(b, arguments, call);
    emitCall(b, call);
  };
  if (!whole->isArrayType()) return constructOne(place);
  constructEach(b, place, b.size(b.unit.sizeOf(whole) / b.unit.sizeOf(type)), type,
                [&](Value* element, Value*) { constructOne(element); });
}

void copyConstruct(FunctionBuilder& b, Value* place, Value* from, QualType type) {
  if (type.isTriviallyCopyableType(b.ast)) return copyTrivially(b, place, from, type);
  const QualType pointer = b.ast.getPointerType(type.getUnqualifiedType());
  const PreludeCall copy = b.unit.preludeCall({"object", "copy"}, {pointer, pointer});
  if (copy.call) callPrelude(b, copy, {place, from}, nullptr);
  else
    b.unsupported("a value of type '" + type.getAsString() + "' that cannot be copied", "give it a copy constructor");
}

} // namespace sgc
