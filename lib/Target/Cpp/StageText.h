// What the runtime is told of a stage, and how its bodies go through their elements.
#pragma once

#include "Ops/Stage.h"

#include <llvm/ADT/MapVector.h>

namespace sgc {

std::int64_t sumCount(const Stage* stage);
// The initialisers of its StageOptions, but for the kernel, which comes last.
std::string optionsOf(const Stage* stage);

// The heads of the two bodies' loops.
std::string loopOverElements(const Stage* stage, const std::string& index);
std::string loopOverTiles(const Stage* stage);
// Those whose look-ups a body fetches, within such a loop.
std::string laterElements(const Stage* stage, bool isInTile, const std::string& index);
// The arrays that a tile should fetch ahead, each with the size of an element's place in it.
llvm::MapVector<const Value*, std::int64_t> arraysToFetch(const Stage* stage);

} // namespace sgc
