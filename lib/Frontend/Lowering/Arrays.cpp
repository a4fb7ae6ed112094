#include "Frontend/Lowering/Arrays.h"

#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"

namespace sgc {
using namespace clang;

void bindArrayLengths(FunctionBuilder& b, QualType type) {
  if (!type->isVariablyModifiedType()) return;
  b.preferNative();
  const VariableArrayType* array = b.ast.getAsVariableArrayType(type);
  if (array && array->getSizeExpr() && !b.names.arrayLengths.contains(array->getSizeExpr())) {
    Value* place = b.scopes.allocate(8, "length");
    b.scopes.inFullExpression([&] { b.store(place, b.cast(lowerValue(b, array->getSizeExpr()), Scalar::U64)); });
    b.names.arrayLengths[array->getSizeExpr()] = place;
  }
  if (type->isArrayType()) bindArrayLengths(b, b.ast.getAsArrayType(type)->getElementType());
  else if (!type->getPointeeType().isNull()) bindArrayLengths(b, type->getPointeeType());
}

std::pair<Value*, QualType> elementsIn(FunctionBuilder& b, QualType type) {
  const VariableArrayType* array = b.ast.getAsVariableArrayType(type);
  if (!array) return {b.size(1), type};
  Value* place = b.names.arrayLengths.lookup(array->getSizeExpr());
  Value* length = place ? b.load(place, Scalar::U64)
                        : b.unsupported("a variable-length array from another function",
                                        "pass a pointer and the length", Scalar::U64);
  const auto [count, element] = elementsIn(b, array->getElementType());
  return {b.mul(length, count), element};
}

Value* advance(FunctionBuilder& b, Value* pointer, Value* position, QualType type) {
  const auto [count, element] = elementsIn(b, type);
  return b.index(pointer,
                 count->integer() == 1 ? position : b.mul(b.cast(position, Scalar::I64), b.cast(count, Scalar::I64)),
                 b.unit.sizeOf(element));
}

void declareVariableLengthArray(FunctionBuilder& b, const VarDecl* variable) {
  const auto [rows, row] = elementsIn(b, variable->getType());
  const QualType element = b.ast.getBaseElementType(row);
  const std::int64_t stride = b.unit.sizeOf(element);
  Value* count = b.mul(rows, b.size(b.unit.sizeOf(row) / stride));
  Allocate* memory = b.allocate(Region::block, count, stride);
  memory->layout = b.unit.objectLayouts.of(element);
  Value* first = b.names.variables[variable] = b.unit.sourceTypes.tag(memory->result(), element);
  first->name = simpleName(variable);

  const auto* construction = dyn_cast_or_null<CXXConstructExpr>(variable->getInit());
  if (construction)
    constructEach(b, first, count, element, [&](Value* each, Value*) { construct(b, each, construction, element); });
  else if (variable->getInit())
    b.forEachElement(count, [&](Value* k) { fillWithZeros(b, b.index(first, k, stride), element); });
  // Even with nothing to destroy, this keeps the rest of the scope in the block that has the memory.
  b.scopes.innermost().cleanups.emplace_back([=, &b] {
    if (!element.isDestructedType()) return;
    b.forEachElement(count,
                     [&](Value* k) { destroy(b, b.index(first, b.sub(b.sub(count, k), b.size(1)), stride), element); });
  });
}

} // namespace sgc
