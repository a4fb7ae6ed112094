// The passes that keep a function's meaning. Those that return a bool say whether they changed anything.
#pragma once

#include "IR/Diagnostics.h"
#include "Ops/Ops.h"

namespace sgc {

// Turns locals that are only loaded and stored, at constant offsets, into SSA values.
bool promoteLocals(Module& module, Function& function);
// Folds, reuses equal values and loads, and tidies ifs and loops.
bool simplify(Module& module, Function& function);
// Moves what does not change out of loops and bodies.
bool hoistInvariants(Module& module, Function& function);
// Moves checks that may `fail` out of loops, and removes those that were made already.
bool hoistChecks(Module& module, Function& function);
bool removeDeadCode(Module& module, Function& function);
// Removes writes to a body's own memory after its last read, such as those that clear a shadow for the last time.
bool removeLateWrites(Module& module, Function& function);
// Turns each heap allocation whose delete is in the same block into scratch memory, or a local if it is small.
bool scopeAllocations(Module& module, Function& function);
// Removes the guards that no exception can pass.
bool removeIdleGuards(Module& module, Function& function);
// All of the above, until they have nothing left to do.
void optimize(Module& module, Function& function);

// Inlines calls from the leaves up, under a budget, and optimises each function on the way.
void inlineCalls(Module& module, llvm::ArrayRef<Function*> roots, Diagnostics& diagnostics);
// Replaces OpenMP's constructs with loops, of which those that may run on threads are marked.
bool openTeams(Module& module, Function& function, Diagnostics& diagnostics);
// Decides whether an entry point's calls of MPI are native, and whether its ranks have cotangents of their own.
bool chooseMessages(Module& module, Function* entry, Diagnostics& diagnostics);
// Has the tape free heap memory when an exception comes, in place of guards. No other entry may share the callees.
void trackHeapMemory(Module& module, Function* entry);
// A stage within a body runs on that rank alone, so it becomes a loop. For a GPU, those within tasks stay.
bool flattenNestedStages(Module& module, Function& function, bool isForGpu);
// Moves the checks that are the same for every element out of bodies.
bool hoistChecksFromBodies(Module& module, Function* entry);
// Gives the locals of loops and branches one home for the whole call or element, so that they need one shadow.
bool hoistLocals(Module& module, Function& function);
// Lets the vectors that never leave a body come from a pool, and not from the heap.
bool poolAllocations(Module& module, Function& function);
// Turns loops whose iterations are independent into stages: where that should be faster, or with `isEager` everywhere.
bool raiseLoops(Module& module, Function* entry, bool isEager, Diagnostics& diagnostics);
// Turns nests of multiply-adds into `contract` ops.
bool raiseContractions(Module& module, Function& function, Diagnostics& diagnostics);
// Gives the products of one matrix with a vector from each iteration a loop of their own, which is a matrix product.
bool hoistProducts(Module& module, Function& function);
// Makes a container own its elements, where it would borrow them from the function's own memory.
bool copyBorrowedLocals(Module& module, Function* entry);
// Removes each `Keep` of a container that no checkpointed step leaves for later.
bool removeIdleKeeps(Module& module, Function* entry);
// Has the reals of tagged unions checked at run time, where their bits could be reached.
bool watchUnions(Module& module, Function* entry, Diagnostics& diagnostics);
// Has reproducible sums take longer blocks where their elements look up a few entries of long parameters.
bool lengthenBlocks(Module& module, Function* entry);
// Has a stage read the distinct elements of a `take` through their offsets, where nothing else needs the copies.
bool fuseTakes(Module& module, Function* entry, Diagnostics& diagnostics);
// Has a stage add to the distinct sums of a `scatter_add`, where nothing else needs its values.
bool fuseScatters(Module& module, Function* entry, Diagnostics& diagnostics);
// Picks a form for each `accumulate`, after inlining.
bool chooseTotals(Module& module, Function* entry);
// After differentiation, turns a stage's additions to its totals into additions to the thread's copies.
bool addToOwnTotals(Module& module, Function& function);
// Removes the `growth` ops, once no more loops will be inlined.
bool removeGrowthMarks(Module& module, Function& function);
// Replaces the ops that the targets do not know with what they stand for.
bool expandOps(Module& module, Function& function);

} // namespace sgc
