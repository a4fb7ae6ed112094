#include "Frontend/Lowering/Expressions.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/Lowering/Addresses.h"
#include "Frontend/Lowering/Arrays.h"
#include "Frontend/Lowering/Calls.h"
#include "Frontend/Lowering/Casts.h"
#include "Frontend/Lowering/EvaluationOrder.h"
#include "Frontend/Lowering/Exceptions.h"
#include "Frontend/Lowering/Heap.h"
#include "Frontend/Lowering/IndexChecks.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"
#include "Frontend/Lowering/NativeCalls.h"
#include "Frontend/Lowering/Statements.h"

namespace sgc {
using namespace clang;

namespace {

// Such a test of a real is taken to find the general case.
bool choosesShortcut(const FunctionBuilder& b, const Value* compared) {
  return compared->type.isReal() && b.decl && isListed(b.decl, Listed::SkipsZeros);
}

constexpr unsigned deepestExpression = 20000;

Value* lowerCast(FunctionBuilder& b, const CastExpr* cast) {
  const Expr* operand = cast->getSubExpr();
  switch (cast->getCastKind()) {
  case CK_LValueToRValue: return lowerValue(b, operand);
  case CK_ToVoid: lowerDiscarded(b, operand); return nullptr;
  case CK_ArrayToPointerDecay:
  case CK_FunctionToPointerDecay: return lowerAddress(b, operand);
  case CK_NullToPointer: lowerDiscarded(b, operand); return b.zero(Scalar::Ptr);
  case CK_IntegralToPointer: // as MPI_IN_PLACE is
    if (Value* number = foldConstant(b, operand)) return b.compute<Sentinel>(b.cast(number, Scalar::I64), Scalar::Ptr);
    break;
  case CK_PointerToBoolean: return lowerCondition(b, operand);
  case CK_MemberPointerToBoolean:
    if (livesInMemory(operand->getType()))
      return b.ne(b.load(lowerAddress(b, operand), Scalar::Ptr), b.zero(Scalar::Ptr));
    return b.ne(lowerValue(b, operand), b.integer(Scalar::I64, -1));
  case CK_PointerToIntegral:
    if (b.decl && isListed(b.decl, Listed::ChecksAlignment)) return b.zero(b.typeOf(cast->getType()));
    // The standard library does this only to hash or to compare.
    if (!b.decl || !isStandard(b.decl)) break;
    return b.cast(b.compute<Distance>({lowerValue(b, operand), b.zero(Scalar::Ptr)}, Scalar::I64, 1),
                  b.typeOf(cast->getType()).scalar);
  case CK_BitCast:
  case CK_Dynamic:
  case CK_BaseToDerived:
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase:
    if (cast->getType()->isPointerType()) return castPointer(b, lowerValue(b, operand), cast);
    break;
  case CK_IntegralCast:
  case CK_IntegralToBoolean:
  case CK_IntegralToFloating:
  case CK_FloatingCast:
  case CK_FloatingToBoolean:
  case CK_FloatingToIntegral:
    // A long double literal is an ordinary number once it is rounded.
    if (Value* known = b.unit.scalarType(operand->getType()).value_or(Scalar::F80) != Scalar::F80
                           ? nullptr
                           : foldConstant(b, cast))
      return known;
    return b.cast(lowerValue(b, operand), b.typeOf(cast->getType()).scalar);
  case CK_LValueToRValueBitCast: {
    b.at(cast->getExprLoc());
    Value* bits = b.compute<DataOnly>(lowerAddress(b, operand), Scalar::Ptr, 0,
                                      "this reads the bits of a value that has a derivative; use arithmetic instead");
    return b
        .native("load<" + b.unit.spell.type(cast->getType().getUnqualifiedType()) + ">($0)", {.pure = true}, bits,
                b.typeOf(cast->getType()))
        ->result();
  }
  default: break;
  }
  b.at(cast->getExprLoc());
  return b.unsupported("a conversion from '" + cast->getSubExpr()->getType().getAsString() + "' to '" +
                           cast->getType().getAsString() + "'",
                       "move it into a function that is given only data", b.typeOf(cast->getType()));
}

Value* lowerUnary(FunctionBuilder& b, const UnaryOperator* unary) {
  const Expr* operand = unary->getSubExpr();
  switch (unary->getOpcode()) {
  case UO_Plus: return lowerValue(b, operand);
  case UO_Minus: return b.neg(lowerValue(b, operand));
  case UO_Not: return b.invert(lowerValue(b, operand));
  case UO_LNot: return b.cast(b.invert(lowerCondition(b, operand)), b.typeOf(unary->getType()).scalar);
  case UO_Deref:
    return unary->getType()->isFunctionType() ? lowerValue(b, operand) : (lowerDiscarded(b, operand), nullptr);
  case UO_PreInc:
  case UO_PreDec: return b.load(lowerIncrement(b, unary), b.typeOf(unary->getType()));
  case UO_PostInc:
  case UO_PostDec: return lowerIncrement(b, unary);
  case UO_Real:
  case UO_Imag:
    return b.load(b.index(lowerAddress(b, operand), b.size(unary->getOpcode() == UO_Imag ? 1 : 0),
                          b.unit.sizeOf(unary->getType())),
                  b.typeOf(unary->getType()));
  case UO_AddrOf:
    if (unary->getType()->isPointerType()) {
      const llvm::SaveAndRestore taken(b.names.addressTaken, operand->IgnoreParens());
      return lowerAddressOf(b, operand);
    }
    if (const auto* field = dyn_cast<FieldDecl>(cast<DeclRefExpr>(operand)->getDecl()); field && !isMarkedConst(field))
      return b.integer(Scalar::I64, offsetOf(field));
    [[fallthrough]];
  default:
    b.at(unary->getOperatorLoc());
    return b.unsupported("a pointer to an SG_CONST field", "use a lambda", Scalar::I64);
  }
}

Value* arithmetic(FunctionBuilder& b, BinaryOperatorKind opcode, Value* left, QualType leftType, Value* right,
                  QualType rightType) {
  if (left->type.isPointer() != right->type.isPointer()) {
    if (right->type.isPointer()) return arithmetic(b, opcode, right, rightType, left, leftType);
    right = b.cast(right, Scalar::I64);
    return advance(b, left, opcode == BO_Sub ? b.neg(right) : right, leftType->getPointeeType());
  }
  if (left->type.isPointer() && opcode == BO_Sub) {
    const auto [count, element] = elementsIn(b, leftType->getPointeeType());
    return b.div(b.compute<Distance>({left, right}, Scalar::I64, b.unit.sizeOf(element)), b.cast(count, Scalar::I64));
  }
  right = b.cast(right, left->type.scalar);
  if (opcode == BO_Div || opcode == BO_Rem) checkDivisor(b, right);
  switch (opcode) {
  case BO_Add: return b.add(left, right);
  case BO_Sub: return b.sub(left, right);
  case BO_Mul: return b.mul(left, right);
  case BO_Div: return b.div(left, right);
  case BO_Rem: return b.binary<Rem>(left, right);
  case BO_And: return b.both(left, right);
  case BO_Or: return b.either(left, right);
  case BO_Xor: return b.binary<Xor>(left, right);
  case BO_Shl: return b.binary<Shl>(left, right);
  case BO_Shr: return b.binary<Shr>(left, right);
  case BO_EQ: return choosesShortcut(b, left) ? b.boolean(false) : b.eq(left, right);
  case BO_NE: return choosesShortcut(b, left) ? b.boolean(true) : b.ne(left, right);
  case BO_LT: return b.lt(left, right);
  case BO_LE: return b.le(left, right);
  case BO_GT: return b.lt(right, left);
  case BO_GE: return b.le(right, left);
  default:
    return b.unsupported("the operator " + BinaryOperator::getOpcodeStr(opcode), "write it another way", left->type);
  }
}

Value* lowerBinary(FunctionBuilder& b, const BinaryOperator* binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  if (binary->isCommaOp()) {
    lowerDiscarded(b, left);
    return lowerValue(b, right);
  }
  if (binary->isAssignmentOp()) return b.load(lowerAssignment(b, binary), b.typeOf(binary->getType()));
  if (binary->isLogicalOp()) {
    const bool decides = binary->getOpcode() == BO_LOr;
    return b.choose(lowerCondition(b, left),
                    [&](bool arm) { return arm == decides ? b.boolean(decides) : lowerCondition(b, right); });
  }
  if (left->getType()->isMemberFunctionPointerType())
    return arithmetic(b, binary->getOpcode(), b.load(lowerAddress(b, left), Scalar::Ptr), b.ast.VoidPtrTy,
                      b.load(lowerAddress(b, right), Scalar::Ptr), b.ast.VoidPtrTy);
  Value* second = runsRightOperandFirst(b, binary) ? lowerValue(b, right) : nullptr;
  Value* first = lowerValue(b, left);
  if (!second) second = lowerValue(b, right);
  b.at(binary->getOperatorLoc());
  return arithmetic(b, binary->getOpcode(), first, left->getType(), second, right->getType());
}

} // namespace

const Expr* unwrap(const Expr* expression) {
  if (const auto* e = dyn_cast<ParenExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<FullExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<CXXBindTemporaryExpr>(expression)) return e->getSubExpr();
  if (const auto* e = dyn_cast<CXXDefaultArgExpr>(expression)) return e->getExpr();
  if (const auto* e = dyn_cast<CXXDefaultInitExpr>(expression)) return e->getExpr();
  if (const auto* e = dyn_cast<SubstNonTypeTemplateParmExpr>(expression)) return e->getReplacement();
  if (const auto* e = dyn_cast<CXXRewrittenBinaryOperator>(expression)) return e->getSemanticForm();
  if (const auto* e = dyn_cast<GenericSelectionExpr>(expression)) return e->getResultExpr();
  if (const auto* e = dyn_cast<PredefinedExpr>(expression)) return e->getFunctionName();
  if (const auto* e = dyn_cast<UnaryOperator>(expression); e && e->getOpcode() == UO_Extension) return e->getSubExpr();
  if (const auto* e = dyn_cast<InitListExpr>(expression); e && e->isTransparent()) return e->getInit(0);
  if (const auto* e = dyn_cast<CastExpr>(expression);
      e && llvm::is_contained({CK_NoOp, CK_ConstructorConversion, CK_UserDefinedConversion}, e->getCastKind()))
    return e->getSubExpr();
  return expression;
}

Value* foldConstant(FunctionBuilder& b, const Expr* expression) {
  const auto type = b.unit.scalarType(expression->getType());
  Expr::EvalResult result;
  if (!type || !expression->EvaluateAsRValue(result, b.ast) || result.HasSideEffects) return nullptr;
  if (result.Val.isInt())
    return b.integer(*type, static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue()));
  if (result.Val.isFloat()) {
    llvm::APFloat rounded = result.Val.getFloat();
    bool isInexact = false;
    rounded.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &isInexact);
    if (!isInexact || rounded.isNaN()) return b.real(*type, rounded.convertToDouble());
    // A constant in the IR has only the bits of a double.
    std::array<char, 64> digits{};
    result.Val.getFloat().convertToHexString(digits.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
    return b.native(llvm::Twine(digits.data()) + "L", {.pure = true, .contained = true}, {}, *type)->result();
  }
  return result.Val.isLValue() && result.Val.isNullPointer() ? b.zero(*type) : nullptr;
}

Value* lowerCondition(FunctionBuilder& b, const Expr* expression) {
  Value* value = lowerValue(b, expression);
  return value->type.isPointer() ? b.ne(value, b.zero(Scalar::Ptr)) : b.cast(value, Scalar::Bool);
}

Value* lowerValueOrAddress(FunctionBuilder& b, const Expr* expression) {
  return expression->isGLValue() || livesInMemory(expression->getType()) ? lowerAddress(b, expression)
                                                                         : lowerValue(b, expression);
}

void lowerDiscarded(FunctionBuilder& b, const Expr* expression) {
  if (!isa<DeclRefExpr>(expression->IgnoreParens())) lowerValueOrAddress(b, expression);
}

Value* lowerValue(FunctionBuilder& b, const Expr* wrapped) {
  const llvm::SaveAndRestore nesting(b.expressionDepth, b.expressionDepth + 1);
  const QualType type = wrapped->getType();
  const auto standIn = [&] { return type->isVoidType() ? Type() : b.typeOf(type); };
  if (b.expressionDepth > deepestExpression)
    return b.unsupported("an expression nested more than " + llvm::Twine(deepestExpression) + " deep", "split it",
                         standIn());
  if (wrapped->isGLValue() || isa<MemberExpr>(wrapped)) {
    if (Value* known = isa<DeclRefExpr, MemberExpr>(wrapped->IgnoreParens()) ? foldConstant(b, wrapped) : nullptr)
      return known;
    return b.load(lowerAddress(b, wrapped), b.typeOf(type));
  }

  if (Value* known = isa<ConstantExpr>(wrapped) ? foldConstant(b, wrapped) : nullptr) return known;
  const auto restoreThis = b.names.bindThisFor(wrapped);
  const Expr* expression = unwrap(wrapped);
  if (expression != wrapped) return lowerValue(b, expression);

  if (const auto* e = dyn_cast<CastExpr>(expression)) return lowerCast(b, e);
  if (const auto* e = dyn_cast<BinaryOperator>(expression)) {
    Value* result = lowerBinary(b, e);
    return result && result->type.isBool() ? b.cast(result, b.typeOf(type).scalar) : result;
  }
  if (const auto* e = dyn_cast<AtomicExpr>(expression)) return lowerAtomic(b, e);
  if (const auto* e = dyn_cast<StmtExpr>(expression)) return lowerStatementExpression(b, e);
  if (const auto* e = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
      e && e->getKind() == UETT_SizeOf && e->getTypeOfArgument()->isVariableArrayType()) {
    bindArrayLengths(b, e->getTypeOfArgument());
    const auto [count, element] = elementsIn(b, e->getTypeOfArgument());
    return b.mul(count, b.size(b.unit.sizeOf(element)));
  }
  if (const auto* e = dyn_cast<UnaryOperator>(expression)) return lowerUnary(b, e);
  if (const auto* e = dyn_cast<CallExpr>(expression)) return lowerCall(b, e, nullptr);
  if (const auto* e = dyn_cast<AbstractConditionalOperator>(expression)) return lowerConditional(b, e, nullptr);
  if (const auto* e = dyn_cast<CXXNewExpr>(expression)) return lowerNew(b, e);
  if (const auto* e = dyn_cast<OpaqueValueExpr>(expression)) return b.names.placeholders.lookup(e);
  if (isa<CXXThisExpr>(expression)) return thisPointer(b);
  if (isa<ArrayInitIndexExpr>(expression)) return b.names.arrayInitIndex;
  if (const auto* e = dyn_cast<InitListExpr>(expression); e && e->getNumInits() == 1)
    return lowerValue(b, e->getInit(0));
  if (isa<CXXScalarValueInitExpr, ImplicitValueInitExpr, InitListExpr>(expression))
    return type->isVoidType() ? nullptr : b.zero(b.typeOf(type));
  if (const auto* e = dyn_cast<CXXDeleteExpr>(expression)) return lowerDelete(b, e), nullptr;
  if (const auto* e = dyn_cast<CXXThrowExpr>(expression)) return lowerThrow(b, e), nullptr;
  if (Value* known = foldConstant(b, expression)) return known;
  b.at(expression->getExprLoc());
  if (isa<FloatingLiteral, IntegerLiteral>(expression)) return b.zero(b.typeOf(type));
  return b.unsupported(expression, standIn());
}

Value* lowerIncrement(FunctionBuilder& b, const UnaryOperator* unary) {
  const QualType type = unary->getSubExpr()->getType();
  Value* place = lowerAddress(b, unary->getSubExpr());
  b.at(unary->getOperatorLoc());
  Value* old = b.load(place, b.typeOf(type));
  Value* one = b.integer(type->isPointerType() ? Scalar::I64 : old->type, 1);
  b.store(place, arithmetic(b, unary->isIncrementOp() ? BO_Add : BO_Sub, old, type, one, b.ast.LongTy));
  return unary->isPrefix() ? place : old;
}

Value* lowerThreeWayComparison(FunctionBuilder& b, const BinaryOperator* comparison) {
  Value* left = lowerValue(b, comparison->getLHS());
  Value* right = lowerValue(b, comparison->getRHS());
  const ComparisonCategoryInfo& category = b.ast.CompCategories.getInfoForType(comparison->getType());
  const Type type = b.typeOf(category.Record->field_begin()->getType());
  const auto code = [&](const ComparisonCategoryInfo::ValueInfo* info) {
    return b.integer(type, info->getIntValue().getExtValue());
  };
  Value* result = code(category.getGreater());
  if (category.isPartial()) result = b.select(b.lt(right, left), result, code(category.getUnordered()));
  result = b.select(b.eq(left, right), code(category.getEqualOrEquiv()), result);
  return b.select(b.lt(left, right), code(category.getLess()), result);
}

Value* lowerAssignment(FunctionBuilder& b, const BinaryOperator* assignment) {
  const Expr *left = assignment->getLHS(), *right = assignment->getRHS();
  const auto* compound = dyn_cast<CompoundAssignOperator>(assignment);
  if (livesInMemory(left->getType())) {
    if (compound) return b.unsupported("arithmetic on _Complex", "use std::complex<double> throughout");
    Value *source = lowerAddress(b, right), *place = lowerAddress(b, left);
    copyTrivially(b, place, source, left->getType());
    return place;
  }
  Value* result = lowerValue(b, right);
  const llvm::SaveAndRestore target(b.names.assignmentTarget, compound ? nullptr : left->IgnoreParens());
  Value* place = lowerAddress(b, left);
  b.at(assignment->getOperatorLoc());
  if (compound) {
    const Type stored = b.typeOf(left->getType());
    Value* old = b.cast(b.load(place, stored), b.typeOf(compound->getComputationLHSType()).scalar);
    const BinaryOperatorKind opcode = BinaryOperator::getOpForCompoundAssignment(compound->getOpcode());
    result = b.cast(arithmetic(b, opcode, old, left->getType(), result, right->getType()), stored.scalar);
  }
  b.store(place, result);
  return place;
}

Value* lowerConditional(FunctionBuilder& b, const AbstractConditionalOperator* conditional, Value* place) {
  if (const auto* shortened = dyn_cast<BinaryConditionalOperator>(conditional))
    b.names.placeholders[shortened->getOpaqueValue()] = lowerValueOrAddress(b, shortened->getCommon());
  Value* test = lowerCondition(b, conditional->getCond());
  b.at(conditional->getQuestionLoc());
  Value* result = b.choose(test, [&](bool side) -> Value* {
    const Expr* arm = side ? conditional->getTrueExpr() : conditional->getFalseExpr();
    if (!place || arm->getType()->isVoidType()) return lowerValueOrAddress(b, arm);
    initialize(b, place, arm);
    return nullptr;
  });
  if (result || place || conditional->getType()->isVoidType()) return result;
  return b.zero(conditional->isGLValue() ? Scalar::Ptr : b.typeOf(conditional->getType()));
}

} // namespace sgc
