// Whether the reverse sweep can read memory again, in place of saving what the forward sweep read.
#pragma once

#include "Analysis/PointsTo.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

class Reloading {
public:
  // A pullback that outlives its call may not read the caller's data.
  Reloading(const PointsTo& pointsTo, bool mayReadData);

  // From now on, the adjoint of `body` runs straight after each element.
  void fuse(const Block* body) { fusedBodies.insert(body); }
  // Whether what `reader` reads through `pointer` is unchanged when its adjoint runs.
  bool isUnchanged(const Op* reader, Value* pointer) const;
  // Makes that memory last until then.
  void keep(const Op* reader, Value* pointer);
  // The same for code that runs again with the adjoint of `scope`, which holds it.
  bool isUnchanged(const Op* reader, Place place, const Op* scope) const;
  void keep(Place place, const Op* scope);

  // An allocation that now comes from a checkpointed loop's own heap, and so is there until the reverse sweep ends.
  void makePersistent(const Op* site) { persistent.insert(site); }
  void replace(const Op* old, const Op* with) {
    if (order.contains(old)) order.try_emplace(with, order.lookup(old));
  }

  bool isFused(const Stage* stage) const { return fusedBodies.contains(stage->body()); }
  // Whether the call may itself change what `reader` reads of the caller's data.
  bool mayBeWritten(const Op* reader) const;
  bool hasReadData() const { return readData; }
  // Call once nothing more will be kept.
  void moveKeptHeapToTape();

private:
  const Op* fusedStageOf(const Op* op) const;
  void noteWrites(const Op* op);
  void noteFinalEntries(const Op* reader);
  bool isCapturedBy(const Op* stage, const Object* object) const;
  void noteKeepableHeap();
  bool livesThroughSweeps(const Op* reader, const Object* object) const;
  const Op* startOfReading(const Op* reader, const Object* object) const;
  bool isBefore(const Op* writer, const Op* first) const;
  bool isWrittenOnlyBefore(const Op* reader, Place place) const;

  const PointsTo& pointsTo;
  bool mayReadData, readData = false;
  bool dataMayChange = false;
  llvm::SmallVector<Type> typesStoredOutside;
  llvm::DenseMap<const Op*, unsigned> order; // within the entry point
  llvm::DenseSet<const Block*> fusedBodies;
  llvm::DenseSet<const Op*> persistent;
  llvm::DenseSet<const Object*> delivered; // moved to the caller, which clears its pointers and sizes
  llvm::DenseMap<const Op*, llvm::SmallVector<const Op*, 1>> keepable; // heap allocations, with their deletes
  llvm::DenseSet<std::pair<const Op*, const Cell*>> finalEntries;      // what the op reads there is never written again
};

} // namespace sgc
