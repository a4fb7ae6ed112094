#include "Frontend/Lowering/Heap.h"

#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"

namespace sgc {
using namespace clang;

namespace {

// An array from new[] that must be destroyed keeps its length in this many spare elements in front of it.
std::int64_t elementsForLength(std::int64_t stride) { return (7 + stride) / stride; }

} // namespace

Value* allocateOnHeap(FunctionBuilder& b, Value* count, QualType type) {
  Allocate* op = b.allocate(Region::heap, count, b.unit.sizeOf(type));
  op->layout = b.unit.objectLayouts.of(type);
  return b.unit.sourceTypes.tag(op->result(), type);
}

void deallocate(FunctionBuilder& b, Value* memory, QualType type) {
  b.create<Delete>(memory)->layout = b.unit.objectLayouts.of(type);
}

void stopTracking(FunctionBuilder& b) { callRuntime(b, RuntimeFunction::stop_tracking); }

Value* lowerNew(FunctionBuilder& b, const CXXNewExpr* expression) {
  b.at(expression->getBeginLoc());
  const QualType type = expression->getAllocatedType();
  const FunctionDecl* allocator = expression->getOperatorNew();
  const std::int64_t stride = b.unit.sizeOf(type);
  Value* count = expression->isArray() ? b.cast(lowerValue(b, *expression->getArraySize()), Scalar::U64) : b.size(1);
  Value* place = nullptr;
  if (allocator->isReservedGlobalPlacementOperator()) place = lowerValue(b, expression->getPlacementArg(0));
  else if (!allocator->isReplaceableGlobalAllocationFunction())
    return b.unsupported("a custom operator new", "use std::vector");
  else if (expression->isArray() && type.isDestructedType()) {
    Value* memory = allocateOnHeap(b, b.add(count, b.size(elementsForLength(stride))), type);
    b.store(memory, count);
    place = b.index(memory, b.size(elementsForLength(stride)), stride);
  } else place = allocateOnHeap(b, count, type);

  const Expr* initializer = expression->getInitializer();
  if (!initializer) return place;
  if (!expression->isArray()) return initialize(b, place, initializer), place;
  // The initialiser's own array type may be shorter than the array, or have no length.
  ArrayRef<Expr*> items;
  const Expr* filler = initializer;
  if (const auto* list = dyn_cast<InitListExpr>(initializer))
    std::tie(items, filler) = std::pair(list->inits(), list->getArrayFiller());
  Values guards;
  for (const auto [k, item] : llvm::enumerate(items)) {
    Value* element = b.index(place, b.size(static_cast<std::int64_t>(k)), stride);
    initialize(b, element, item);
    addGuard(b, element, type, guards);
  }
  Value* given = b.size(static_cast<std::int64_t>(items.size()));
  constructEach(b, b.index(place, given, stride), b.sub(count, given), type, [&](Value* element, Value*) {
    const auto* construction = dyn_cast_or_null<CXXConstructExpr>(filler);
    if (construction && filler == initializer) construct(b, element, construction, type);
    else if (filler && filler != initializer) initialize(b, element, filler);
    else fillWithZeros(b, element, type);
  });
  dismissGuards(b, guards);
  return place;
}

void lowerDelete(FunctionBuilder& b, const CXXDeleteExpr* expression) {
  Value* pointer = lowerValue(b, expression->getArgument());
  b.at(expression->getBeginLoc());
  const QualType type = expression->getDestroyedType();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record && record->isPolymorphic()) {
    b.unsupported("deleting an object that has virtual functions", "use a template");
    return;
  }
  Value* isObject = b.ne(pointer, b.zero(Scalar::Ptr));
  if (!expression->isArrayForm() || !type.isDestructedType()) {
    b.onlyIf(isObject, [&] { destroy(b, pointer, type); });
    return deallocate(b, pointer, type);
  }
  b.onlyIf(isObject, [&] {
    const std::int64_t stride = b.unit.sizeOf(type);
    Value* memory = b.index(pointer, b.integer(Scalar::I64, -elementsForLength(stride)), stride);
    Value* count = b.load(memory, Scalar::U64);
    b.forEachElement(count,
                     [&](Value* k) { destroy(b, b.index(pointer, b.sub(b.sub(count, k), b.size(1)), stride), type); });
    deallocate(b, memory, type);
  });
}

} // namespace sgc
