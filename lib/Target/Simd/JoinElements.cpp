// A tile normally takes its elements from several distant runs, which suits rows, and moves their numbers one by one.
// If each element has only a number in each array, the tile takes consecutive elements, and moves whole vectors.
#include "Analysis/SharedTapes.h"
#include "Target/Simd/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

Block* tileOf(const Stage* stage) { return stage->blocks[1]; }

bool isElement(const Value* position, const Block* tile) {
  const Cast* cast = position->definedBy<Cast>();
  return cast && position->type.size() == 8 && position->type.isInteger() ? isElement(cast->input(), tile)
                                                                          : position == tile->arguments[0];
}

bool isSameInAllLanes(const Value* value) {
  return !value->type.lanes || value->isConstant() || value->definedBy<Splat>();
}

// The bytes by which an address moves from one element to the next, if that is all that its lanes differ in.
std::optional<std::int64_t> strideOf(const Value* address, const Block* tile) {
  if (address->definedBy<Splat>()) return 0;
  const AddressOp* op = address->definedBy<AddressOp>();
  if (!op || !op->is<Index, Field>() || op->nullable || op->interleaved) return std::nullopt;
  const std::optional<std::int64_t> stride = strideOf(op->base(), tile);
  const Index* index = op->as<Index>();
  if (!stride || !index || isSameInAllLanes(index->position())) return stride;
  return isElement(index->position(), tile) ? std::optional(*stride + index->stride) : std::nullopt;
}

// For such an address, that of element 0.
Value* startOf(Builder& b, Value* address) {
  const auto inOneLane = [&](Value* value) { return b.compute<Extract>({value, b.size(0)}, value->type.scalar); };
  if (const Field* field = address->definedBy<Field>()) return b.field(startOf(b, field->base()), field->offset);
  const Index* index = address->definedBy<Index>();
  if (!index) return inOneLane(address);
  Value *base = startOf(b, index->base()), *position = index->position();
  if (!isSameInAllLanes(position)) return base;
  return b.index(base, position->type.lanes ? inOneLane(position) : position, index->stride);
}

bool movesOneNumber(const Op* op, const Block* tile) {
  const ScalarAccess* access = op->as<ScalarAccess>();
  return access && access->isPlain() && access->address()->type.lanes && !access->type().isPointer() &&
         (!access->mask() || access->mask() == tile->arguments[1]) &&
         strideOf(access->address(), tile) == access->type().size();
}

bool findsRow(const Op* op, const Block* tile) {
  if (const Index* index = op->as<Index>()) return index->stride > 8 && isElement(index->position(), tile);
  return op->is<Mul>() && op->result()->type.isInteger() &&
         llvm::any_of(op->operands, [&](const Value* factor) { return isElement(factor, tile); });
}

void moveWholeVectors(Builder& b, Block* tile) {
  b.rewriteAll(tile, [&](Op* op) {
    if (!movesOneNumber(op, tile)) return b.block->append(op);
    const ScalarAccess* access = op->as<ScalarAccess>();
    Value* start = startOf(b, access->address());
    if (op->is<Store>()) b.create<StoreElements>({start, access->scalar()});
    else if (op->is<Accumulate>()) b.create<AddToElements>({start, access->scalar()});
    else
      (op->result()->replacement = b.create<LoadElements>(start, access->type())->result())->name = op->result()->name;
  });
  resolveUses(tile);
}

} // namespace

bool joinElements(Module& module, llvm::ArrayRef<Function*> functions) {
  llvm::SmallVector<Stage*> batched;
  for (const Function* function : functions)
    walkEach<Stage>(function->body, [&](Stage* stage) {
      if (stage->blocks.size() > 1) batched.push_back(stage);
    });
  Builder b(module, nullptr);
  bool changed = false;
  for (const llvm::SmallVector<unsigned, 2>& group : groupByTape(batched)) {
    const auto anyInTiles = [&](auto test) {
      return llvm::any_of(group, [&](unsigned k) {
        const Block* tile = tileOf(batched[k]);
        return anyOp(tile, [&](const Op* op) { return test(op, tile); });
      });
    };
    if (!anyInTiles(movesOneNumber) || anyInTiles(findsRow)) continue;
    for (const unsigned k : group) {
      batched[k]->consecutive = changed = true;
      moveWholeVectors(b, tileOf(batched[k]));
    }
  }
  return changed;
}

} // namespace sgc
