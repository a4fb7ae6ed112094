#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/IntEqClasses.h>

namespace sgc {

// A stage that saves goes with the adjoint that pops what it pushed. Any other is alone. Gives their positions.
inline std::vector<llvm::SmallVector<unsigned, 2>> groupByTape(llvm::ArrayRef<Stage*> stages) {
  llvm::IntEqClasses sharing(stages.size());
  llvm::DenseMap<std::int64_t, unsigned> firstUser;
  for (unsigned k = 0; k < stages.size(); ++k)
    walkEach<TapeTransfer>(stages[k]->body(), [&](const TapeTransfer* op) {
      if (stages[k]->saves) sharing.join(k, firstUser.try_emplace(op->pair, k).first->second);
    });
  sharing.compress();
  std::vector<llvm::SmallVector<unsigned, 2>> groups(sharing.getNumClasses());
  for (unsigned k = 0; k < stages.size(); ++k) groups[sharing[k]].push_back(k);
  return groups;
}

} // namespace sgc
