// The life of objects: storage, initialisation, copies and destruction.
#include "Frontend/Lowering.h"

#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
using namespace clang;

void Lowering::inScope(Action action, bool isFullExpression, Block* storage) {
  scopes.push_back({storage ? storage : b.block, b.block, isFullExpression});
  action();
  const std::vector<Cleanup> cleanups = std::exchange(scopes.back().cleanups, {});
  for (const Cleanup& cleanup : llvm::reverse(cleanups)) {
    dismiss(cleanup.guards);
    Value* needed = cleanup.onlyIf ? b.load(cleanup.onlyIf, Scalar::Bool) : b.boolean(true);
    if (cleanup.unless) needed = b.binary(Kind::And, needed, b.invert(b.load(cleanup.unless, Scalar::Bool)));
    onlyIf(needed, [&] { destroy(cleanup.object, cleanup.type); });
  }
  scopes.pop_back();
}

// What must outlive a branch of the statement being lowered goes in front of that statement.
void Lowering::atStartOf(Block* outer, Action action) {
  if (outer == b.block) return action();
  Op* statement = outer->ops.back();
  outer->ops.pop_back();
  b.within(outer, action);
  outer->append(statement);
}

Value* Lowering::allocate(const Scope& scope, std::int64_t size, StringRef name) {
  Value* place = nullptr;
  atStartOf(scope.storage, [&] { place = b.create(Kind::Local, {}, Type(Scalar::Ptr), size)->result(); });
  place->name = name;
  return place;
}

Value* Lowering::allocate(const Scope& scope, QualType type, StringRef name) {
  Value* place = allocate(scope, unit.sizeOf(type), name);
  place->op->layout = unit.objectLayouts.of(type);
  return place;
}

Value* Lowering::allocateOnHeap(Value* count, QualType type) {
  Op* op = b.create(Kind::New, count, Type(Scalar::Ptr), unit.sizeOf(type));
  op->layout = unit.objectLayouts.of(type);
  return op->result();
}

void Lowering::deallocate(Value* memory, QualType type) {
  b.create(Kind::Delete, memory)->layout = unit.objectLayouts.of(type);
}

Value* Lowering::makeFlag(StringRef name) {
  Value* flag = allocate(scopes.back(), 1, name);
  flag->op->set(Flag::Zeroed);
  return flag;
}

Value* Lowering::temporary(QualType type, llvm::function_ref<void(Value*)> construct, bool outlivesExpression) {
  Scope* scope = &scopes.back();
  if (outlivesExpression)
    scope = &*llvm::find_if(llvm::reverse(scopes), [](const Scope& each) { return !each.isFullExpression; });
  Value* place = allocate(*scope, type);
  construct(place);
  addCleanup(*scope, {place, type});
  return place;
}

void Lowering::addCleanup(Scope& scope, Cleanup cleanup) {
  if (!cleanup.type.isDestructedType()) return;
  if (b.block != scope.block) {
    cleanup.onlyIf = allocate(scope, 1);
    cleanup.onlyIf->op->set(Flag::Zeroed);
    b.store(cleanup.onlyIf, b.boolean(true));
  }
  atStartOf(scope.block, [&] { guard(cleanup.object, cleanup.type, cleanup.guards, cleanup.onlyIf); });
  scope.cleanups.push_back(std::move(cleanup));
}

void Lowering::forEachElement(Value* count, llvm::function_ref<void(Value*)> visit) {
  if (count->integer() == 0) return;
  Block* body = b.createFor(count)->body();
  b.within(body, [&] { inScope([&] { visit(body->arguments[0]); }, true); });
}

void Lowering::initialize(Value* place, QualType type, const Expr* expression) {
  if (type->isReferenceType()) b.store(place, address(expression));
  else initialize(place, expression);
}

void Lowering::initialize(Value* place, const Expr* wrapped) {
  const QualType type = wrapped->getType();
  if (!livesInMemory(type)) {
    Value* scalar = value(wrapped);
    b.store(place, scalar);
    return;
  }
  const llvm::SaveAndRestore memberThis(defaultMemberThis,
                                        isa<CXXDefaultInitExpr>(wrapped) ? objectBeingInitialized : defaultMemberThis);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return initialize(place, expression);

  if (const auto* e = dyn_cast<CXXConstructExpr>(expression)) return construct(place, e, type);
  if (const auto* e = dyn_cast<InitListExpr>(expression))
    return initializeFromList(place, type, e->inits(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  if (const auto* e = dyn_cast<CXXParenListInitExpr>(expression))
    return initializeFromList(place, type, e->getInitExprs(), e->getArrayFiller(), e->getInitializedFieldInUnion());
  if (isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(expression)) return zero(place, type);
  if (const auto* text = dyn_cast<StringLiteral>(expression)) {
    zero(place, type); // the array may be longer than the text
    const QualType filled = ast.getConstantArrayType(ast.getBaseElementType(type), llvm::APInt(64, text->getLength()),
                                                     nullptr, ArraySizeModifier::Normal, 0);
    return copyTrivially(place, address(text), filled);
  }
  if (expression->isGLValue()) return copyTrivially(place, address(expression), type);

  if (const auto* call = dyn_cast<CallExpr>(expression)) {
    lowerCall(call, place);
  } else if (const auto* conditional = dyn_cast<AbstractConditionalOperator>(expression)) {
    lowerConditional(conditional, place);
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) {
    Values guards;
    for (const auto [field, capture] : llvm::zip(lambda->getLambdaClass()->fields(), lambda->capture_inits())) {
      if (!capture) continue;
      initialize(fieldAddress(place, field), field->getType(), capture);
      guard(fieldAddress(place, field), field->getType(), guards);
    }
    dismiss(guards);
  } else if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(expression)) {
    const auto fields = llvm::to_vector(type->getAsRecordDecl()->fields());
    b.store(fieldAddress(place, fields[0]), address(list->getSubExpr()));
    b.store(fieldAddress(place, fields[1]),
            b.size(ast.getAsConstantArrayType(list->getSubExpr()->getType())->getSExtSize()));
  } else if (const auto* loop = dyn_cast<ArrayInitLoopExpr>(expression)) {
    placeholders[loop->getCommonExpr()] = address(loop->getCommonExpr()->getSourceExpr());
    constructEach(place, b.size(loop->getArraySize().getSExtValue()), loop->getSubExpr()->getType(),
                  [&](Value* element, Value* k) {
                    const llvm::SaveAndRestore index(arrayInitIndex, k);
                    initialize(element, loop->getSubExpr());
                  });
  } else if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(expression)) {
    Call call = forwardedCall(decl);
    call.callee = inherited->getConstructor();
    call.self = place;
    emitCall(call);
  } else if (const auto* binary = dyn_cast<BinaryOperator>(expression); binary && binary->isCommaOp()) {
    discard(binary->getLHS());
    initialize(place, binary->getRHS());
  } else if (binary && binary->getOpcode() == BO_Cmp) {
    b.store(place, compareThreeWays(binary));
  } else if (const auto* cast = dyn_cast<CastExpr>(expression); cast && cast->getCastKind() == CK_LValueToRValue) {
    copyTrivially(place, address(cast->getSubExpr()), type);
  } else if (cast && cast->getCastKind() == CK_LValueToRValueBitCast) {
    unsupported("a bit cast between classes", "copy the members");
  } else {
    unsupported(llvm::Twine("this expression (") + expression->getStmtClassName() + ")",
                type->isAnyComplexType() ? "use std::complex<double> throughout" : "write it another way");
  }
}

void Lowering::initializeFromList(Value* place, QualType type, ArrayRef<Expr*> items, const Expr* filler,
                                  const FieldDecl* unionMember) {
  // A later item may throw.
  Values guards;
  const auto dismissGuards = llvm::make_scope_exit([&] { dismiss(guards); });
  const auto initializePart = [&](Value* part, QualType partType, const Expr* item) {
    initialize(part, partType, item);
    if (item != items.back() || filler) guard(part, partType, guards);
  };
  if (type->isAnyComplexType() || type->isArrayType()) {
    if (items.size() == 1 && isa<StringLiteral>(items[0]) && items[0]->getType()->isArrayType() &&
        ast.hasSameUnqualifiedType(items[0]->getType(), type))
      return initialize(place, items[0]);
    const auto* complex = type->getAs<ComplexType>();
    const std::int64_t stride =
        unit.sizeOf(complex ? complex->getElementType() : ast.getAsArrayType(type)->getElementType());
    for (const auto [k, item] : llvm::enumerate(items))
      initializePart(b.index(place, b.size(static_cast<std::int64_t>(k)), stride), item->getType(), item);
    const auto given = static_cast<std::int64_t>(items.size());
    if (filler)
      constructEach(b.index(place, b.size(given), stride), b.size(unit.sizeOf(type) / stride - given),
                    filler->getType(), [&](Value* element, Value*) { initialize(element, filler); });
    return;
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const llvm::SaveAndRestore object(objectBeingInitialized, place);
  for (const CXXBaseSpecifier& base : record->bases()) {
    initializePart(baseAddress(place, record, base.getType()), base.getType(), items.front());
    items = items.drop_front();
  }
  for (const FieldDecl* field : record->fields()) {
    if (items.empty() || (record->isUnion() && field != unionMember)) continue;
    at(items.front()->getExprLoc());
    initializePart(fieldAddress(place, field), field->getType(), items.front());
    items = items.drop_front();
  }
}

void Lowering::construct(Value* place, const CXXConstructExpr* expression, QualType whole) {
  const CXXConstructorDecl* constructor = expression->getConstructor();
  const QualType type = ast.getBaseElementType(whole);
  if (expression->requiresZeroInitialization() && !isSealed(type)) zero(place, whole);
  if (constructor->isTrivial()) {
    if (constructor->isCopyOrMoveConstructor()) copyTrivially(place, address(expression->getArg(0)), type);
    return;
  }
  const auto constructOne = [&](Value* object) {
    Call call{.callee = constructor, .self = object, .resultType = ast.VoidTy};
    const ArrayRef<const Expr*> arguments(expression->getArgs(), expression->getNumArgs());
    addArguments(call, constructor->getType()->castAs<FunctionProtoType>(), arguments,
                 !expression->isListInitialization() && runsLastArgumentFirst(arguments));
    at(expression->getExprLoc());
    emitCall(call);
  };
  if (!whole->isArrayType()) return constructOne(place);
  constructEach(place, b.size(unit.sizeOf(whole) / unit.sizeOf(type)), type,
                [&](Value* element, Value*) { constructOne(element); });
}

// Visits the same scalar of each object, for every scalar in the type.
void Lowering::forEachScalar(QualType type, const Values& objects,
                             llvm::function_ref<void(Type, const Values&)> visit) {
  const auto descend = [&](QualType part, llvm::function_ref<Value*(Value*)> locate) {
    forEachScalar(part, llvm::to_vector<4>(llvm::map_range(objects, locate)), visit);
  };
  const auto asArrayOf = [&](QualType element) {
    const std::int64_t stride = unit.sizeOf(element);
    forEachElement(b.size(ast.getTypeSizeInChars(type).getQuantity() / stride),
                   [&](Value* k) { descend(element, [&](Value* object) { return b.index(object, k, stride); }); });
  };
  if (const ArrayType* array = ast.getAsArrayType(type)) return asArrayOf(array->getElementType());
  if (const auto* complex = type->getAs<ComplexType>()) return asArrayOf(complex->getElementType());
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record) return visit(typeOf(type), objects);
  if (record->isEmpty()) return;
  const auto isEmpty = [](const FieldDecl* field) {
    const CXXRecordDecl* member = field->getType()->getAsCXXRecordDecl();
    return member && member->isEmpty();
  };
  if (record->isUnion() && llvm::count_if(record->fields(), std::not_fn(isEmpty)) > 1)
    return asArrayOf(ast.UnsignedCharTy);
  for (const CXXBaseSpecifier& base : record->bases())
    descend(base.getType(), [&](Value* object) { return baseAddress(object, record, base.getType()); });
  for (const FieldDecl* field : record->fields()) {
    if (!field->isBitField()) {
      descend(field->getType(), [&](Value* object) { return fieldAddress(object, field); });
      continue;
    }
    const auto firstBit = static_cast<std::int64_t>(ast.getFieldOffset(field));
    const std::int64_t end = firstBit + field->getBitWidth()->EvaluateKnownConstInt(ast).getExtValue();
    for (std::int64_t byte = firstBit / 8; byte * 8 < end; ++byte)
      descend(ast.UnsignedCharTy, [&](Value* object) { return b.field(object, byte); });
  }
}

void Lowering::copyTrivially(Value* to, Value* from, QualType type) {
  forEachScalar(type, {to, from},
                [&](Type scalar, const Values& places) { b.store(places[0], b.load(places[1], scalar)); });
}

void Lowering::zero(Value* place, QualType type) {
  forEachScalar(type, {place}, [&](Type scalar, const Values& places) { b.store(places[0], b.zero(scalar)); });
}

void Lowering::copyConstruct(Value* place, Value* from, QualType type) {
  if (type.isTriviallyCopyableType(ast)) return copyTrivially(place, from, type);
  const QualType pointer = ast.getPointerType(type.getUnqualifiedType());
  const PreludeCall copy = unit.preludeCall({"object", "copy"}, {pointer, pointer});
  if (copy.call) callPrelude(copy, {place, from}, nullptr);
  else unsupported("a value of type '" + type.getAsString() + "' that cannot be copied", "give it a copy constructor");
}

void Lowering::destroy(Value* object, QualType type) {
  if (!type.isDestructedType()) return;
  if (const ConstantArrayType* array = ast.getAsConstantArrayType(type)) {
    const QualType element = array->getElementType();
    forEachElement(b.size(array->getSExtSize()), [&](Value* k) {
      destroy(b.index(object, b.sub(b.size(array->getSExtSize() - 1), k), unit.sizeOf(element)), element);
    });
    return;
  }
  CXXDestructorDecl* destructor = unit.sema.LookupDestructor(type->getAsCXXRecordDecl());
  if (!destructor->hasBody()) {
    unit.sema.MarkFunctionReferenced(destructor->getLocation(), destructor);
    unit.sema.PerformPendingInstantiations();
  }
  emitCall({.callee = destructor, .self = object, .resultType = ast.VoidTy});
}

} // namespace sgc
