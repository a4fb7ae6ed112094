// The passes that ready code for a processor with SIMD vectors.  A bool says whether one changed anything.
#pragma once

#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Copies a row that a body reads over and over into the body's own memory, where a tile has it interleaved.
bool copyReusedRows(Module& module, Function& function);

// Has each innermost counted loop outside the tiles save into arrays that are pushed once, and leaves splittable only
// those that may gain by it. It takes both sweeps.
void saveInArrays(Module& module, llvm::ArrayRef<Function*> functions);
// Turns each loop of products of a matrix and a vector, outside the tiles, into products of two matrices.
bool joinProducts(Module& module, Function& function, Diagnostics& diagnostics);
// Splits each splittable loop into loops whose iterations are independent, for when its arrays do not overlap.
bool splitLoops(Module& module, Function& function, bool mayUseLanes);
// Has each independent loop compute its <cmath> calls ahead, for a segment of its iterations at a time.
bool vectorizeMath(Module& module, Function& function);
// Whether that would leave no call in this loop.
bool canVectorizeMath(const For* loop);

// Gives each stage that allows it a second body, which runs a tile of elements in SIMD lanes.
// The functions hold both sweeps of a derivative.
bool batchStages(Module& module, llvm::ArrayRef<Function*> functions, Diagnostics& diagnostics);
// Has bodies ask for the memory that their later elements will look up.
bool lookAhead(Module& module, Function& function);
// Removes the `seed` ops, which only batching needs.
bool removeSeeds(Module& module, Function& function);
// Joins the gathers, and the scatter-adds, of adjacent reals, which then move as whole vectors. It runs after the last
// optimisation.
bool joinAdjacentAccesses(Module& module, Function& function);
// The shadows, from outside the stage, whose copies some element indexes in its own way.
llvm::DenseSet<const Value*> indexedShadows(const Stage* stage);
// Lets the runtime keep a sparse copy of a shadow that elements index. It runs after that.
bool locateSparseAdditions(Module& module, Function& function, Diagnostics& diagnostics);
// Has the loops of tiles move their elements' rows a block at a time. It runs after that.
bool joinRows(Module& module, Function& function);
// Gives consecutive elements to the tiles whose elements have no rows. It takes both sweeps, and runs after that.
bool joinElements(Module& module, llvm::ArrayRef<Function*> functions);

} // namespace sgc
