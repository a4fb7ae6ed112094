#include "Frontend/Lowering/Heap.h"

#include "Frontend/Lowering/Casts.h"
#include "Frontend/Lowering/Destruction.h"
#include "Frontend/Lowering/Dispatch.h"
#include "Frontend/Lowering/Expressions.h"
#include "Frontend/Lowering/Initialization.h"
#include "Frontend/Lowering/Members.h"

namespace sgc {
using namespace clang;

namespace {

// An array from new[] that must be destroyed keeps its length in this many spare elements in front of it.
std::int64_t elementsForLength(std::int64_t stride) { return (7 + stride) / stride; }

ObjectLayout layoutOf(Unit& unit, QualType element) {
  const ObjectLayout* known = unit.objectLayouts.of(element);
  return known ? *known : ObjectLayout();
}

// The function's own first parameters are all that the definition needs.
Value* lowerHeapFunction(FunctionBuilder& b, StringRef name, QualType element) {
  ObjectLayout layout = layoutOf(b.unit, element);
  layout.alignment = 0;
  layout.isFromMalloc = name != "operator_new" && name != "operator_delete";
  const auto parameter = [&](Type type) { return b.module.addArgument(b.function->body, type); };
  if (name == "free" || name == "operator_delete")
    return b.create<Delete>(parameter(Scalar::Ptr), {}, Region::heap, b.module.keep(layout)), nullptr;
  Value* bytes = parameter(Scalar::U64);
  if (name == "calloc") bytes = b.mul(bytes, parameter(Scalar::U64));
  const std::int64_t size = b.unit.sizeOf(element);
  Value* count = b.div(b.add(bytes, b.size(size - 1)), b.size(size));
  Value* memory = allocateOnHeap(b, count, element);
  memory->definedBy<Allocate>()->layout = b.module.keep(layout);
  if (name == "calloc") b.forEachElement(count, [&](Value* k) { fillWithZeros(b, b.index(memory, k, size), element); });
  return memory;
}

StringRef heapFunctionName(const FunctionDecl* function) {
  const auto isAlignment = [](const ParmVarDecl* each) { return each->getType()->isAlignValT(); };
  if (function->isReplaceableGlobalAllocationFunction() && llvm::none_of(function->parameters(), isAlignment))
    return function->getReturnType()->isVoidType() ? "operator_delete" : "operator_new";
  const StringRef name = cName(function);
  return llvm::is_contained({"malloc", "calloc", "free", "operator_new", "operator_delete"}, name) ? name : "";
}

} // namespace

const Symbol* symbolOfHeapFunction(Unit& unit, const FunctionDecl* function, QualType element) {
  const StringRef name = heapFunctionName(function);
  if (name.empty()) return nullptr;
  if (element.isNull()) element = unit.ast.UnsignedCharTy;
  const std::string key = name.str() + " of " + unit.keys.of(element);
  unit.offers.add(key, "", [&unit, name, element] {
    return Definition{.function = synthesize(unit, unit.module.addFunction(name),
                                             [&](FunctionBuilder& b) { return lowerHeapFunction(b, name, element); })};
  });
  return unit.module.keep(Symbol{.key = unit.module.keep(key), .name = name});
}

const ObjectLayout* layoutFromMalloc(Unit& unit, QualType element, std::int64_t alignedByHand) {
  ObjectLayout layout = layoutOf(unit, element);
  layout.isFromMalloc = true;
  layout.alignedByHand = alignedByHand;
  // Native code may rely on it, wherever the memory ends up.
  layout.alignment = std::max(layout.alignment, alignedByHand);
  return unit.module.keep(layout);
}

Value* allocateOnHeap(FunctionBuilder& b, Value* count, QualType type) {
  Allocate* op = b.allocate(Region::heap, count, b.unit.sizeOf(type));
  op->layout = b.unit.objectLayouts.of(type);
  return b.unit.sourceTypes.tag(op->result(), type);
}

void deallocate(FunctionBuilder& b, Value* memory, QualType type) {
  b.create<Delete>(memory)->layout = b.unit.objectLayouts.of(type);
}

void deleteMemory(FunctionBuilder& b, Value* memory, QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const auto hasOwn = [&](Subobject part) {
    return !part.record->lookup(b.ast.DeclarationNames.getCXXOperatorName(OO_Delete)).empty();
  };
  if (record && record->hasDefinition() && llvm::any_of(DynamicType::of(record).subobjects(), hasOwn))
    b.unsupported("a class's own operator delete", "use the global one");
  deallocate(b, memory, type);
}

void stopTracking(FunctionBuilder& b) { callRuntime(b, RuntimeFunction::stop_tracking); }

Value* lowerNew(FunctionBuilder& b, const CXXNewExpr* expression) {
  b.at(expression->getBeginLoc());
  const QualType type = expression->getAllocatedType();
  const FunctionDecl* allocator = expression->getOperatorNew();
  const std::int64_t stride = b.unit.sizeOf(type);
  Value* count = expression->isArray() ? b.cast(lowerValue(b, *expression->getArraySize()), Scalar::U64) : b.size(1);
  Value* place = nullptr;
  if (allocator->isReservedGlobalPlacementOperator())
    place = lowerValue(b, beforeErasure(expression->getPlacementArg(0)));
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
  Value* isObject = b.ne(pointer, b.zero(Scalar::Ptr));
  if (record && record->hasDefinition() && !expression->isArrayForm() && !record->isEffectivelyFinal() &&
      record->getDestructor() && record->getDestructor()->isVirtual())
    return b.onlyIf(isObject, [&] { deleteVirtually(b, pointer, record); });
  if (record && record->hasDefinition() && record->isDynamicClass()) b.preferNative();
  if (!expression->isArrayForm() || !type.isDestructedType()) {
    b.onlyIf(isObject, [&] { destroy(b, pointer, type); });
    return deleteMemory(b, pointer, type);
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
