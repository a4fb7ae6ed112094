#include "AD/Reverse/ZeroedMemory.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

ZeroedMemory::ZeroedMemory(const PointsTo& pointsTo, const Activity& activity) {
  const auto isAddedTo = [&](const Cell& cell) {
    return activity.isActive(cell) && !llvm::all_of(cell.writers, [](const Op* op) { return op->is<Store>(); });
  };
  for (const Object& object : pointsTo.objects()) {
    const Allocate* site = object.site ? object.site->as<Allocate>() : nullptr;
    const auto cells = llvm::make_second_range(object.cells);
    if (!site || !site->zeroed || llvm::none_of(cells, isAddedTo)) continue;
    if (activity.canBeFilledNatively(object)) {
      const Type type = llvm::find_if(cells, isAddedTo)->types.front();
      const bool isUniform = llvm::all_of(
          cells, [&](const Cell& cell) { return llvm::count(cell.types, type) == std::ssize(cell.types); });
      runs[site] = {isUniform ? Run{0, site->size / type.size(), type} : Run{}};
      continue;
    }
    // The shadow's pointers must stay.
    const bool isCertain = !pointsTo.hasInnerRecords(object);
    for (const auto& [offset, cell] : object.cells) {
      if (!isAddedTo(cell)) continue;
      const auto next = object.cells.upper_bound(offset);
      const Type type = cell.types.front();
      const std::int64_t end = next == object.cells.end() ? site->size : next->first;
      runs[site].push_back({offset, (end - offset) / type.size(), type, isCertain && cell.types.size() == 1});
    }
  }
}

void ZeroedMemory::clearCotangents(Adjoints& d, const Allocate* memory) const {
  const Stage* stage = enclosingStage(memory->parent);
  if (!runs.contains(memory) || (stage && !stage->saves)) return;
  Builder& b = d.b;
  Value* shadow = d.shadowOf(memory->result());
  for (const Run& run : runs.lookup(memory)) {
    if (!run.isCertain)
      d.diagnostics.error(memory->location, "a second pullback could not tell the reals of this object from its "
                                            "pointers; keep them in a vector or an array of their own");
    if (!run.type) {
      callRuntime(b, RuntimeFunction::clear_bytes, {shadow, b.mul(memory->countOrOne(b), b.size(memory->size))})
          ->arguments = {{.bytes = memory->size}};
      continue;
    }
    b.forEach(memory->countOrOne(b), [&](Value* element) {
      Value* first = b.field(b.index(shadow, element, memory->size), run.offset);
      b.forEach(b.size(run.count), [&](Value* k) { b.store(b.index(first, k, run.type->size()), b.zero(*run.type)); });
    });
  }
}

} // namespace sgc
