// Expressions that give a scalar, and assignments.
#include "Frontend/Lowering.h"

#include <llvm/Support/SaveAndRestore.h>

namespace sgc {
using namespace clang;

namespace {
constexpr unsigned deepestExpression = 20000;

// An array from new[] that must be destroyed keeps its length in this many spare elements in front of it.
std::int64_t elementsForLength(std::int64_t stride) { return (7 + stride) / stride; }
} // namespace

// Takes off one layer that means nothing at run time.
const Expr* Lowering::unwrap(const Expr* expression) {
  if (const auto* e = dyn_cast<ParenExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<FullExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<CXXBindTemporaryExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<CXXDefaultArgExpr>(expression)) return e->getExpr();
  if (const auto* e = dyn_cast<CXXDefaultInitExpr>(expression)) return e->getExpr();
  if (const auto* e = dyn_cast<SubstNonTypeTemplateParmExpr>(expression)) return e->getReplacement();
  if (const auto* e = dyn_cast<CXXRewrittenBinaryOperator>(expression)) return e->getSemanticForm();
  if (const auto* e = dyn_cast<PredefinedExpr>(expression)) return e->getFunctionName();
  if (const auto* e = dyn_cast<UnaryOperator>(expression); e && e->getOpcode() == UO_Extension) return e->getSubExpr();
  if (const auto* e = dyn_cast<InitListExpr>(expression); e && e->isTransparent()) return e->getInit(0);
  if (const auto* e = dyn_cast<CastExpr>(expression);
      e && llvm::is_contained({CK_NoOp, CK_ConstructorConversion, CK_UserDefinedConversion}, e->getCastKind()))
    return e->getSubExpr();
  return expression;
}

Value* Lowering::constant(const Expr* expression) {
  const auto type = unit.scalarType(expression->getType());
  Expr::EvalResult result;
  if (!type || !expression->EvaluateAsRValue(result, ast) || result.HasSideEffects) return nullptr;
  if (result.Val.isInt())
    return b.integer(*type, static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue()));
  if (result.Val.isFloat()) return b.real(*type, result.Val.getFloat().convertToDouble());
  return result.Val.isLValue() && result.Val.isNullPointer() ? b.zero(*type) : nullptr;
}

Value* Lowering::valueOrAddress(const Expr* expression) {
  return expression->isGLValue() || livesInMemory(expression->getType()) ? address(expression) : value(expression);
}

void Lowering::discard(const Expr* expression) {
  if (!isa<DeclRefExpr>(expression->IgnoreParens())) valueOrAddress(expression);
}

// Null for an expression of type void.
Value* Lowering::value(const Expr* wrapped) {
  const llvm::SaveAndRestore nesting(depth, depth + 1);
  const QualType type = wrapped->getType();
  const auto standIn = [&] { return type->isVoidType() ? Type() : typeOf(type); };
  if (depth > deepestExpression)
    return unsupported("an expression nested more than " + llvm::Twine(deepestExpression) + " deep", "split it",
                       standIn());
  if (wrapped->isGLValue()) {
    if (Value* known = isa<DeclRefExpr, MemberExpr>(wrapped->IgnoreParens()) ? constant(wrapped) : nullptr)
      return known;
    return b.load(address(wrapped), typeOf(type));
  }
  if (Value* known = isa<ConstantExpr>(wrapped) ? constant(wrapped) : nullptr) return known;
  const llvm::SaveAndRestore memberThis(defaultMemberThis,
                                        isa<CXXDefaultInitExpr>(wrapped) ? objectBeingInitialized : defaultMemberThis);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return value(expression);

  if (const auto* e = dyn_cast<CastExpr>(expression)) return lowerCast(e);
  if (const auto* e = dyn_cast<BinaryOperator>(expression)) return lowerBinary(e);
  if (const auto* e = dyn_cast<UnaryOperator>(expression)) return lowerUnary(e);
  if (const auto* e = dyn_cast<CallExpr>(expression)) return lowerCall(e, nullptr);
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(expression)) return lowerConditional(e, nullptr);
  if (const auto* e = dyn_cast<CXXNewExpr>(expression)) return lowerNew(e);
  if (const auto* e = dyn_cast<OpaqueValueExpr>(expression)) return placeholders.lookup(e);
  if (isa<CXXThisExpr>(expression)) return thisPointer();
  if (isa<ArrayInitIndexExpr>(expression)) return arrayInitIndex;
  if (const auto* e = dyn_cast<InitListExpr>(expression); e && e->getNumInits() == 1) return value(e->getInit(0));
  if (isa<CXXScalarValueInitExpr, ImplicitValueInitExpr, InitListExpr>(expression))
    return type->isVoidType() ? nullptr : b.zero(typeOf(type));
  if (const auto* e = dyn_cast<CXXDeleteExpr>(expression)) return lowerDelete(e), nullptr;
  if (const auto* e = dyn_cast<CXXThrowExpr>(expression)) return lowerThrow(e), nullptr;
  if (Value* known = constant(expression)) return known;
  at(expression->getExprLoc());
  if (isa<FloatingLiteral, IntegerLiteral>(expression)) return b.zero(typeOf(type));
  return unsupported(llvm::Twine("this expression (") + expression->getStmtClassName() + ")", "write it another way",
                     standIn());
}

Value* Lowering::lowerCast(const CastExpr* cast) {
  const Expr* operand = cast->getSubExpr();
  switch (cast->getCastKind()) {
  case CK_LValueToRValue: return value(operand);
  case CK_ToVoid: discard(operand); return nullptr;
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay: return address(operand);
  case CK_NullToPointer: discard(operand); return b.zero(Scalar::Ptr);
  case CK_PointerToBoolean: return b.binary(Kind::Ne, value(operand), b.zero(Scalar::Ptr));
  case CK_BitCast:
  case CK_Dynamic:
  case CK_BaseToDerived:
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    if (cast->getType()->isPointerType()) return castPointer(value(operand), cast);
    break;
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToBoolean:
  case CK_FloatingToIntegral:
    // A long double literal is fine once it is rounded.
    if (Value* known = unit.scalarType(operand->getType()) ? nullptr : constant(cast)) return known;
    return b.cast(value(operand), typeOf(cast->getType()).scalar);
  case CK_LValueToRValueBitCast: {
    at(cast->getExprLoc());
    Value* bits = b.compute(Kind::DataOnly, address(operand), Scalar::Ptr, 0,
                            "this reads the bits of a value that has a derivative; use arithmetic instead");
    Op* op = b.create(Kind::Opaque, bits, typeOf(cast->getType()))->set(Flag::Pure);
    op->numbers = {0};
    op->text = unit.module.keep("load<" + unit.spell.type(cast->getType().getUnqualifiedType()) + ">($0)");
    return op->result();
  }
  default: break;
  }
  at(cast->getExprLoc());
  return unsupported(llvm::Twine("this conversion (") + cast->getCastKindName() + ")",
                     "move it into a function that is given only data", typeOf(cast->getType()));
}

Value* Lowering::lowerUnary(const UnaryOperator* unary) {
  const Expr* operand = unary->getSubExpr();
  switch (unary->getOpcode()) {
  case UO_Plus: return value(operand);
  case UO_Minus: return b.neg(value(operand));
  case UO_Not:
  case UO_LNot: return b.invert(value(operand));
  case UO_PostInc:
  case UO_PostDec: return increment(unary);
  case UO_Real:
  case UO_Imag:
    return b.load(
        b.index(address(operand), b.size(unary->getOpcode() == UO_Imag ? 1 : 0), unit.sizeOf(unary->getType())),
        typeOf(unary->getType()));
  case UO_AddrOf:
    if (unary->getType()->isPointerType()) return addressOf(operand);
    if (const auto* field = dyn_cast<FieldDecl>(cast<DeclRefExpr>(operand)->getDecl()); field && !isMarkedConst(field))
      return b.integer(Scalar::I64,
                       ast.toCharUnitsFromBits(static_cast<std::int64_t>(ast.getFieldOffset(field))).getQuantity());
    [[fallthrough]];
  default:
    at(unary->getOperatorLoc());
    return unsupported("a pointer to a member function or an SG_CONST field", "use a lambda", Scalar::I64);
  }
}

Value* Lowering::increment(const UnaryOperator* unary) {
  const QualType type = unary->getSubExpr()->getType();
  Value* place = address(unary->getSubExpr());
  at(unary->getOperatorLoc());
  Value* old = b.load(place, typeOf(type));
  Value* one = b.integer(type->isPointerType() ? Scalar::I64 : old->type, 1);
  b.store(place, arithmetic(unary->isIncrementOp() ? BO_Add : BO_Sub, old, type, one, ast.LongTy));
  return unary->isPrefix() ? place : old;
}

Value* Lowering::arithmetic(BinaryOperatorKind opcode, Value* left, QualType leftType, Value* right,
                            QualType rightType) {
  if (left->type.isPointer() != right->type.isPointer()) {
    if (right->type.isPointer()) return arithmetic(opcode, right, rightType, left, leftType);
    right = b.cast(right, Scalar::I64);
    return b.index(left, opcode == BO_Sub ? b.neg(right) : right, unit.sizeOf(leftType->getPointeeType()));
  }
  if (left->type.isPointer() && opcode == BO_Sub)
    return b.compute(Kind::Distance, {left, right}, Scalar::I64, unit.sizeOf(leftType->getPointeeType()));
  right = b.cast(right, left->type.scalar);
  switch (opcode) {
  case BO_Add: return b.add(left, right);
  case BO_Sub: return b.sub(left, right);
  case BO_Mul: return b.mul(left, right);
  case BO_Div: return b.div(left, right);
  case BO_Rem: return b.binary(Kind::Rem, left, right);
  case BO_And: return b.binary(Kind::And, left, right);
  case BO_Or: return b.binary(Kind::Or, left, right);
  case BO_Xor: return b.binary(Kind::Xor, left, right);
  case BO_Shl: return b.binary(Kind::Shl, left, right);
  case BO_Shr: return b.binary(Kind::Shr, left, right);
  case BO_EQ: return b.binary(Kind::Eq, left, right);
  case BO_NE: return b.binary(Kind::Ne, left, right);
  case BO_LT: return b.binary(Kind::Lt, left, right);
  case BO_LE: return b.binary(Kind::Le, left, right);
  case BO_GT: return b.binary(Kind::Lt, right, left);
  case BO_GE: return b.binary(Kind::Le, right, left);
  default:
    return unsupported("the operator " + BinaryOperator::getOpcodeStr(opcode), "write it another way", left->type);
  }
}

Value* Lowering::lowerBinary(const BinaryOperator* binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  if (binary->isCommaOp()) {
    discard(left);
    return value(right);
  }
  Value* second = !binary->isLogicalOp() && runsRightOperandFirst(binary) ? value(right) : nullptr;
  Value* first = value(left);
  if (binary->isLogicalOp()) {
    const bool decides = binary->getOpcode() == BO_LOr;
    return choose(first, [&](bool arm) { return arm == decides ? b.boolean(decides) : value(right); });
  }
  if (!second) second = value(right);
  at(binary->getOperatorLoc());
  return arithmetic(binary->getOpcode(), first, left->getType(), second, right->getType());
}

Value* Lowering::compareThreeWays(const BinaryOperator* comparison) {
  Value* left = value(comparison->getLHS());
  Value* right = value(comparison->getRHS());
  const ComparisonCategoryInfo& category = ast.CompCategories.getInfoForType(comparison->getType());
  const Type type = typeOf(category.Record->field_begin()->getType());
  const auto code = [&](const ComparisonCategoryInfo::ValueInfo* info) {
    return b.integer(type, info->getIntValue().getExtValue());
  };
  Value* result = code(category.getGreater());
  if (category.isPartial()) result = b.select(b.binary(Kind::Lt, right, left), result, code(category.getUnordered()));
  result = b.select(b.binary(Kind::Eq, left, right), code(category.getEqualOrEquiv()), result);
  return b.select(b.binary(Kind::Lt, left, right), code(category.getLess()), result);
}

Value* Lowering::assign(const BinaryOperator* assignment) {
  const Expr *left = assignment->getLHS(), *right = assignment->getRHS();
  const auto* compound = dyn_cast<CompoundAssignOperator>(assignment);
  if (livesInMemory(left->getType())) {
    if (compound) return unsupported("arithmetic on _Complex", "use std::complex<double> throughout");
    Value *source = address(right), *place = address(left);
    copyTrivially(place, source, left->getType());
    return place;
  }
  Value* result = value(right);
  Value* place = address(left);
  at(assignment->getOperatorLoc());
  if (compound) {
    const Type stored = typeOf(left->getType());
    Value* old = b.cast(b.load(place, stored), typeOf(compound->getComputationLHSType()).scalar);
    const BinaryOperatorKind opcode = BinaryOperator::getOpForCompoundAssignment(compound->getOpcode());
    result = b.cast(arithmetic(opcode, old, left->getType(), result, right->getType()), stored.scalar);
  }
  b.store(place, result);
  return place;
}

// `arm` lowers one side, and returns null if it gives nothing, as a throw does.
Value* Lowering::choose(Value* condition, llvm::function_ref<Value*(bool)> arm) {
  if (condition->integer()) return arm(condition->integer() != 0);
  Op* op = b.createIf(condition);
  std::array<Value*, 2> results{};
  for (const int side : {0, 1}) b.within(op->blocks[side], [&] { results[side] = arm(side == 0); });
  const Value* any = results[0] ? results[0] : results[1];
  if (!any) return nullptr;
  for (const int side : {0, 1})
    b.within(op->blocks[side], [&] { b.block->yields = {results[side] ? results[side] : b.zero(any->type)}; });
  return unit.module.addResult(op, any->type);
}

Value* Lowering::lowerConditional(const AbstractConditionalOperator* conditional, Value* place) {
  if (const auto* shortened = dyn_cast<BinaryConditionalOperator>(conditional))
    placeholders[shortened->getOpaqueValue()] = valueOrAddress(shortened->getCommon());
  Value* test = value(conditional->getCond());
  at(conditional->getQuestionLoc());
  Value* result = choose(test, [&](bool side) -> Value* {
    const Expr* arm = side ? conditional->getTrueExpr() : conditional->getFalseExpr();
    if (!place || arm->getType()->isVoidType()) return valueOrAddress(arm);
    initialize(place, arm);
    return nullptr;
  });
  if (result || place || conditional->getType()->isVoidType()) return result;
  return b.zero(conditional->isGLValue() ? Scalar::Ptr : typeOf(conditional->getType()));
}

Value* Lowering::lowerNew(const CXXNewExpr* expression) {
  at(expression->getBeginLoc());
  const QualType type = expression->getAllocatedType();
  const FunctionDecl* allocator = expression->getOperatorNew();
  const std::int64_t stride = unit.sizeOf(type);
  Value* count = expression->isArray() ? b.cast(value(*expression->getArraySize()), Scalar::U64) : b.size(1);
  Value* place = nullptr;
  if (allocator->isReservedGlobalPlacementOperator()) place = value(expression->getPlacementArg(0));
  else if (!allocator->isReplaceableGlobalAllocationFunction())
    return unsupported("a custom operator new", "use std::vector");
  else if (expression->isArray() && type.isDestructedType()) {
    Value* memory = allocateOnHeap(b.add(count, b.size(elementsForLength(stride))), type);
    b.store(memory, count);
    place = b.index(memory, b.size(elementsForLength(stride)), stride);
  } else place = allocateOnHeap(count, type);

  const Expr* initializer = expression->getInitializer();
  if (!initializer) return place;
  if (!expression->isArray()) return initialize(place, initializer), place;
  // The initialiser's own array type may be shorter than the array, or have no length.
  ArrayRef<Expr*> items;
  const Expr* filler = initializer;
  if (const auto* list = dyn_cast<InitListExpr>(initializer))
    std::tie(items, filler) = std::pair(list->inits(), list->getArrayFiller());
  Values guards;
  for (const auto [k, item] : llvm::enumerate(items)) {
    Value* element = b.index(place, b.size(static_cast<std::int64_t>(k)), stride);
    initialize(element, item);
    guard(element, type, guards);
  }
  Value* given = b.size(static_cast<std::int64_t>(items.size()));
  constructEach(b.index(place, given, stride), b.sub(count, given), type, [&](Value* element, Value*) {
    const auto* construction = dyn_cast_or_null<CXXConstructExpr>(filler);
    if (construction && filler == initializer) construct(element, construction, type);
    else if (filler && filler != initializer) initialize(element, filler);
    else zero(element, type);
  });
  dismiss(guards);
  return place;
}

void Lowering::lowerDelete(const CXXDeleteExpr* expression) {
  Value* pointer = value(expression->getArgument());
  at(expression->getBeginLoc());
  const QualType type = expression->getDestroyedType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && record->isPolymorphic()) {
    unsupported("deleting an object that has virtual functions", "use a template");
    return;
  }
  Value* isObject = b.binary(Kind::Ne, pointer, b.zero(Scalar::Ptr));
  if (!expression->isArrayForm() || !type.isDestructedType()) {
    onlyIf(isObject, [&] { destroy(pointer, type); });
    return deallocate(pointer, type);
  }
  onlyIf(isObject, [&] {
    const std::int64_t stride = unit.sizeOf(type);
    Value* memory = b.index(pointer, b.integer(Scalar::I64, -elementsForLength(stride)), stride);
    Value* count = b.load(memory, Scalar::U64);
    forEachElement(count,
                   [&](Value* k) { destroy(b.index(pointer, b.sub(b.sub(count, k), b.size(1)), stride), type); });
    deallocate(memory, type);
  });
}

} // namespace sgc
