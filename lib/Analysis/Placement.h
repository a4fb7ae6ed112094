// The rules of the distributed model: what a body may touch, and where a value that differs between ranks may go.
#pragma once

#include "Analysis/BodyContents.h"
#include "IR/Diagnostics.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether an op outside the bodies for which `test` holds may run, or allocate, differently on different ranks.
bool anyDiffersBetweenRanks(const PointsTo& pointsTo, llvm::function_ref<bool(const Op*)> test);

// Whether all ranks must call the entry. Code that the tool cannot see is taken to run operations on its shards.
bool mayRunOperations(Function* entry, bool takesShards);

// Whether each rank has only its own share of a cotangent, and the shares add up to it. Otherwise all have all of it.
bool keepsOwnCotangents(const Function* entry);

void checkPlacement(const PointsTo& pointsTo, Diagnostics& diagnostics);

} // namespace sgc
