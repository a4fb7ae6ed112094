#include "Frontend/Lowering/MemoryFunctions.h"

#include "Frontend/Lowering/Casts.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Members.h"

namespace sgc {
using namespace clang;

namespace {

bool isMultipleOf(std::int64_t stride, const Expr* bytes, const ASTContext& ast) {
  if (const auto known = bytes->getIntegerConstantExpr(ast)) return known->urem(stride) == 0;
  const auto* product = dyn_cast<BinaryOperator>(bytes->IgnoreParenImpCasts());
  return product && product->getOpcode() == BO_Mul &&
         (isMultipleOf(stride, product->getLHS(), ast) || isMultipleOf(stride, product->getRHS(), ast));
}

// Whether a scalar is within the first `bytes` bytes from `start`. It throws if only a part of it is.
Value* isWithinBytes(FunctionBuilder& b, Value* place, Type scalar, Value* start, Value* bytes, StringRef caller) {
  Value* first = b.cast(b.compute<Distance>({place, start}, Scalar::I64, 1), Scalar::U64);
  Value* isWithin = b.le(b.add(first, b.size(scalar.size())), bytes);
  b.onlyIf(b.both(b.lt(first, bytes), b.invert(isWithin)), [&] {
    b.create<Fail>({}, {}, b.module.keep("the size of this " + caller.str() + " ends within a number"));
  });
  return isWithin;
}

} // namespace

Value* lowerMemoryFunction(FunctionBuilder& b, const CallExpr* expression) {
  const StringRef name = cName(expression->getDirectCallee());
  if (name != "memcpy" && name != "memmove" && name != "memset") return nullptr;
  const Expr *to = beforeErasure(expression->getArg(0)), *from = beforeErasure(expression->getArg(1));
  const auto elementOf = [&](const Expr* pointer) {
    return b.ast.getBaseElementType(pointer->getType()->getPointeeType());
  };
  if (!to->getType()->isPointerType() || elementOf(to)->isIncompleteType()) return nullptr;
  // A native call would take the indices of a sparse matrix out of the analyses' sight.
  if (!mayCarryDerivative(elementOf(to)) && !(b.decl && isEigen(b.decl))) return nullptr;
  const QualType type = elementOf(to);
  const bool clears = name == "memset";
  if (clears ? from->getIntegerConstantExpr(b.ast) != llvm::APSInt::get(0).extOrTrunc(32)
             : !from->getType()->isPointerType() || !b.ast.hasSameUnqualifiedType(elementOf(from), type))
    return nullptr;
  const std::int64_t stride = b.unit.sizeOf(type);
  const bool isWhole = isMultipleOf(stride, expression->getArg(2), b.ast);
  if (!isWhole && expression->getArg(2)->isIntegerConstantExpr(b.ast)) return nullptr;

  Value* result = lowerValue(b, to);
  Value* source = lowerValue(b, from);
  Value* bytes = lowerValue(b, expression->getArg(2));
  b.at(expression->getExprLoc());
  const auto transfer = [&](Value* position, bool isPartial) {
    Values objects{b.index(result, position, stride)};
    if (!clears) objects.push_back(b.index(source, position, stride));
    forEachScalar(b, type, objects, [&](Type scalar, const Values& places) {
      b.onlyIf(isPartial ? isWithinBytes(b, places[0], scalar, result, bytes, name) : b.boolean(true),
               [&] { b.store(places[0], clears ? b.zero(scalar) : b.load(places[1], scalar)); });
    });
  };
  Value* count = b.div(bytes, b.size(stride));
  Value* downward = name == "memmove" ? b.lt(source, result) : b.boolean(false);
  Value* hasRest = isWhole ? b.boolean(false) : b.ne(b.mul(count, b.size(stride)), bytes);
  b.onlyIf(b.both(hasRest, downward), [&] { transfer(count, true); });
  b.forEachElement(count, [&](Value* k) { transfer(b.select(downward, b.sub(b.sub(count, k), b.size(1)), k), false); });
  b.onlyIf(b.both(hasRest, b.invert(downward)), [&] { transfer(count, true); });
  return result;
}

} // namespace sgc
