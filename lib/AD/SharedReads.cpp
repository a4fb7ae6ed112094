#include "AD/SharedReads.h"

#include "Analysis/Aliasing.h"
#include "Analysis/BodyContents.h"
#include "Analysis/Ranges.h"
#include "Transforms/Loops/LoopNest.h"

namespace sgc {
namespace {

using Use = std::pair<const Op*, Access>;

// What a stage writes outside its own memory.
class SharedWrites {
public:
  SharedWrites(const PointsTo& pointsTo, const Stage* stage)
      : pointsTo(pointsTo), stage(stage), contents(stage), aliasing(*pointsTo.functions().front()) {
    contents.forEachOp([&](const Op* op) {
      for (const Access& access : op->effects().accesses) {
        if (!access.modifies() || !isShared(access.pointer)) continue;
        writes.emplace_back(op, access);
        for (const Place place : pointsTo.of(access.pointer)) cells.insert(PointsTo::cellAt(place));
      }
    });
  }

  bool isShared(const Value* pointer) const {
    return llvm::any_of(pointsTo.of(pointer), [&](Place place) { return !contents.makes(place.object); });
  }
  bool includes(const Cell& cell) const { return cells.contains(&cell); }

  // Buffers that a loop swaps are one to the pointer analysis, but not to `Aliasing`.
  bool mayChange(const Op* reader, const Access& read) {
    if (llvm::none_of(pointsTo.of(read.pointer), [&](Place place) { return cells.contains(PointsTo::cellAt(place)); }))
      return false;
    return !isInside(reader->parent, stage) || aliasing.mayClobber(stage, read) ||
           llvm::any_of(writes, [&](const Use& write) {
             return write.second.type == read.type && rootOf(write.second.pointer) == rootOf(read.pointer);
           });
  }

  // No other iteration reads what this one is sure to write.
  bool isOwn(const Op* reader, const Access& read) const {
    return read.scalar && llvm::any_of(writes, [&](const Use& write) {
             const ScalarWrite* store = write.first->as<ScalarWrite>();
             return store && !store->mask() && store->address() == read.pointer && store->parent == reader->parent;
           });
  }

private:
  const PointsTo& pointsTo;
  const Stage* stage;
  const BodyContents contents;
  Aliasing aliasing;
  std::vector<Use> writes;
  llvm::DenseSet<const Cell*> cells;
};

// Writes a loop that tells the runtime which bytes each block will read.
class Inspector {
public:
  Inspector(Module& module, Block* into, const Stage* stage, SharedWrites& writes)
      : b(module, into, stage->location), stage(stage), writes(writes), blocks(b.createFor(stage->size(), "block")),
        ofBlock(b, stage, steadiness()) {
    b.block = blocks->body();
    ofBlock.enter(stage, blocks->index());
  }

  // Returns whether the read's bytes can be foreseen.
  bool add(const Op* reader, const Access& read) {
    if (!isInside(reader->parent, stage) || !dependsOnIndex(read.pointer, stage)) return false;
    const auto whole = ofBlock.of(read);
    if ((!whole || whole->isLoose) && addForEachRow(reader, read)) return true;
    if (whole) note(*whole);
    return whole.has_value();
  }

private:
  std::function<bool(const Load*)> steadiness() {
    return [this](const Load* load) { return !writes.mayChange(load, load->effects().accesses[0]); };
  }

  void note(const Ranges::Range& range) {
    callRuntime(b, RuntimeFunction::note_reach,
                {stage->placement(), blocks->index(), range.base, range.least, range.greatest});
  }

  // As for the rows of a grid that wraps around, or that are vectors of their own. Each row is a loop, so this is
  // cheap.
  bool addForEachRow(const Op* reader, const Access& read) {
    const Op* outermost = reader;
    while (outermost->parent->parent != stage) outermost = outermost->parent->parent;
    const For* rows = outermost->as<For>();
    Value* count = rows && containsOp<Loop, Contract>(rows->body()) ? ofBlock.exactly(rows->count()) : nullptr;
    if (!count) return false;
    Block trial;
    std::optional<Ranges::Range> range;
    b.within(&trial, [&] {
      b.forEach(count, [&](Value* row) {
        Ranges ofRow(b, stage, steadiness());
        ofRow.enter(stage, blocks->index());
        ofRow.enter(rows, row);
        if ((range = ofRow.of(read))) note(*range);
      });
    });
    if (range) b.block->take(b.block->ops.end(), trial);
    return range.has_value();
  }

  Builder b;
  const Stage* stage;
  SharedWrites& writes;
  For* blocks;
  Ranges ofBlock;
};

} // namespace

SharedReads::SharedReads(Module& module, const PointsTo& pointsTo, const Activity& activity, const Stage* stage,
                         llvm::function_ref<bool(const Object*)> canBeCopied)
    : stage(stage), schedule(module.addBlock(nullptr)) {
  SharedWrites writes(pointsTo, stage);
  const BodyContents contents(stage);
  Inspector inspector(module, schedule, stage, writes);
  const auto hasNoCopy = [&](const Object* object) {
    return activity.hasShadow(object) && !contents.makes(object) && !canBeCopied(object);
  };
  contents.forEachOp([&](const Op* op) {
    for (const Access& read : op->effects().accesses) {
      if (read.mode != Access::Read || !read.type.isReal() || !activity.at(read.pointer) ||
          !writes.isShared(read.pointer))
        continue;
      if (writes.isOwn(op, read) || inspector.add(op, read)) directReads.emplace_back(op, read.pointer);
      else if (writes.mayChange(op, read) ||
               llvm::any_of(pointsTo.of(read.pointer), [&](Place place) { return hasNoCopy(place.object); }))
        unsafeRead = op;
    }
    if (const Primitive* primitive = op->as<Primitive>())
      for (const HandedArgument& argument : primitive->handed())
        pointsTo.forEachReachable(argument.value, argument.bytes, [&](const Object& object, const Cell& cell) {
          if (activity.isActive(cell) && (writes.includes(cell) || hasNoCopy(&object))) unsafeRead = op;
        });
  });
  if (!unsafeRead) return;
  schedule->ops.clear();
  Builder b(module, schedule, stage->location);
  callRuntime(b, RuntimeFunction::reverse_in_order, stage->placement());
}

void SharedReads::addSchedule(Diagnostics& diagnostics) const {
  stage->parent->take(llvm::find(stage->parent->ops, stage), *schedule);
  if (unsafeRead)
    diagnostics.remark(unsafeRead->location, "the loop's adjoint runs on one thread: it may write what this reads, at "
                                             "places that cannot be foreseen");
}

} // namespace sgc
