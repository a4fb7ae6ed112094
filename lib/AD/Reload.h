// Whether the reverse pass can read memory again, in place of saving what the forward pass read.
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

  bool isFused(const Op* stage) const { return fusedBodies.contains(stage->body()); }
  // Whether the call may itself change what `reader` reads of the caller's data.
  bool mayBeWritten(const Op* reader) const;
  bool hasReadData() const { return readData; }

private:
  const Op* fusedStageOf(const Op* op) const;
  void noteWrites(const Op* op);

  const PointsTo& pointsTo;
  bool mayReadData, readData = false;
  bool dataMayChange = false;
  llvm::SmallVector<Type> typesStoredOutside;
  llvm::DenseMap<const Op*, unsigned> order; // within the entry point
  llvm::DenseSet<const Block*> fusedBodies;
};

} // namespace sgc
