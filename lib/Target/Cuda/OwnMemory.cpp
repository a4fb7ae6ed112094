#include "Target/Cuda/OwnMemory.h"

namespace sgc {
namespace {

bool movesInSteps(Value* pointer, std::int64_t size) {
  const AddressOp* op = pointer->definedBy<AddressOp>();
  if (!op) return true;
  const std::int64_t step = op->is<Index>() ? op->as<Index>()->stride : op->is<Field>() ? op->as<Field>()->offset : 0;
  return step % size == 0 && movesInSteps(op->base(), size);
}

} // namespace

void forEachEscaping(const Block* block, llvm::function_ref<void(Value*)> visit) {
  const auto visitPointers = [&](llvm::ArrayRef<Value*> values) {
    for (Value* value : values)
      if (value->type.isPointer() && !value->isConstant()) visit(value);
  };
  visitPointers(block->yields);
  walk(block, [&](const Op* op) {
    for (const Block* nested : op->blocks) visitPointers(nested->yields);
    const auto isBeside = [&](Value* other) { return other->isConstant() || rootOf(other) == rootOf(op->operands[0]); };
    if (op->is<ScalarAccess>()) visitPointers(llvm::ArrayRef(op->operands).drop_front());
    else if (!op->is<AddressOp, Contract, Delete>() && !(comparesAddresses(op) && llvm::all_of(op->operands, isBeside)))
      visitPointers(op->operands);
  });
}

OwnMemory::OwnMemory(const DeviceBody& body) : body(body) {
  forEachEscaping(body.block(), [&](Value* pointer) { uses[rootOf(pointer)].escapes = true; });
  walk(body.block(), [&](const Op* op) {
    for (const Access& access : op->effects().accesses)
      if (access.mode != Access::Free) noteAccess(access.pointer, access.type);
  });
}

void OwnMemory::noteAccess(Value* pointer, Type type) {
  Uses& known = uses[rootOf(pointer)];
  known.isAligned &= movesInSteps(pointer, type.size());
  if (!llvm::is_contained(known.types, type)) known.types.push_back(type);
}

bool OwnMemory::suitsLocal(const Allocate* op) const {
  constexpr std::int64_t largest = 512;
  const Uses known = uses.lookup(op->result());
  return !op->count() && op->size <= largest && !known.escapes && known.isAligned;
}

std::optional<Type> OwnMemory::arrayType(const Allocate* op) const {
  const Uses known = uses.lookup(op->result());
  const bool hasOneSize = op->parent == body.block() && (!op->count() || body.isOutside(op->count()));
  if (!hasOneSize || known.escapes || !known.isAligned || known.types.size() != 1 ||
      op->size % known.types[0].size() != 0)
    return std::nullopt;
  return known.types[0];
}

} // namespace sgc
