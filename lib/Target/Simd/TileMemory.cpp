#include "Target/Simd/TileMemory.h"

namespace sgc {
namespace {

// Interleaving would scramble a scalar that is also read in pieces.
bool isAccessedInPieces(const Object& object) {
  return llvm::any_of(object.cells, [](const auto& each) {
    const auto& [offset, cell] = each;
    return llvm::any_of(cell.types,
                        [&](Type type) { return type.size() != cell.types[0].size() || offset % type.size() != 0; });
  });
}

} // namespace

TileMemory::TileMemory(llvm::ArrayRef<const Stage*> stages) : pointsTo(PointsTo::within(stages)) {
  for (const Object& object : pointsTo.objects())
    if (object.isOutside() || !object.escaped.empty() || isAccessedInPieces(object)) plain.insert(&object);
  std::vector<const Value*> pointers;
  for (const Stage* stage : stages)
    walkUnlessThrown(stage->body(), [&](const Op* op) {
      // These run one lane at a time, on plain addresses.
      if (isNullable(op) || op->is<ThreadCopy>()) keepPlain(op->operands[0]);
      llvm::append_range(pointers, op->results);
      for (const Block* block : op->blocks) llvm::append_range(pointers, block->arguments);
    });
  // One pointer has one way of addressing.
  const auto leadsToPlain = [&](const Value* pointer) {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return plain.contains(place.object); });
  };
  while (llvm::count_if(pointers, [&](const Value* each) { return leadsToPlain(each) && keepPlain(each); }) > 0)
    continue;
}

// Returns whether that is news.
bool TileMemory::keepPlain(const Value* pointer) {
  return llvm::count_if(pointsTo.of(pointer), [&](Place place) { return plain.insert(place.object).second; }) > 0;
}

bool TileMemory::isInterleaved(const Value* pointer) const {
  return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !plain.contains(place.object); });
}

llvm::SmallVector<const Cell*, 2> TileMemory::ownCellsOf(const Value* pointer) const {
  llvm::SmallVector<const Cell*, 2> cells;
  for (const Place place : pointsTo.of(pointer))
    if (const Cell* cell = PointsTo::cellAt(place); cell && !place.object->isOutside()) cells.push_back(cell);
  return cells;
}

} // namespace sgc
