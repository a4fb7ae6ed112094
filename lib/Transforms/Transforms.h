// The passes that keep a function's meaning. Those that return a bool say whether they changed anything.
#pragma once

#include "IR/Builder.h"
#include "IR/Diagnostics.h"

namespace sgc {

// Turns locals that are only loaded and stored, at constant offsets, into SSA values.
bool promoteLocals(Module& module, Function& function);
// Folds, reuses equal values and loads, and tidies ifs and loops.
bool simplify(Module& module, Function& function);
// Moves what does not change out of loops and bodies.
bool hoistInvariants(Module& module, Function& function);
bool removeDeadCode(Module& module, Function& function);
// Removes writes to a body's own memory after its last read, such as those that clear a shadow for the last time.
bool removeLateWrites(Module& module, Function& function);
// Turns each `new` whose `delete` is in the same block into scratch memory, or a local if it is small.
bool scopeAllocations(Module& module, Function& function);
// Removes the guards that no exception can pass.
bool removeIdleGuards(Module& module, Function& function);
// All of the above, until they have nothing left to do.
void optimize(Module& module, Function& function);

// Inlines calls from the leaves up, under a budget, and optimises each function on the way.
void inlineCalls(Module& module, llvm::ArrayRef<Function*> roots, Diagnostics& diagnostics);
// Has the tape free heap memory when an exception comes, in place of guards. No other entry may share the callees.
void trackHeapMemory(Module& module, Function* entry);
// A stage within a body runs on that rank alone, so it becomes a loop.
bool flattenNestedStages(Module& module, Function& function);
// Gives the locals of loops and branches one home for the whole call or element, so that they need one shadow.
bool hoistLocals(Module& module, Function& function);
// Copies a row that a body reads over and over into the body's own memory, where a tile has it interleaved.
bool copyReusedRows(Module& module, Function& function);
// Turns nests of multiply-adds into `contract` ops.
bool raiseContractions(Module& module, Function& function, Diagnostics& diagnostics);
// Makes a container own its elements, where it would borrow them from the function's own memory.
bool copyBorrowedLocals(Module& module, Function* entry);
// Picks a form for each `accumulate`, after inlining.
bool chooseTotals(Module& module, Function* entry);
// After differentiation, turns a stage's additions to its totals into additions to the thread's copies.
bool addToOwnTotals(Module& module, Function& function);
// Removes the `growth` ops, once no more loops will be inlined.
bool removeGrowthMarks(Module& module, Function& function);
// Splits each `derived` loop into loops whose passes are independent, for when its arrays do not overlap.
bool separateIterations(Module& module, Function& function);
// Has each `independent` loop compute its <cmath> calls ahead, for a strip of passes at a time.
bool computeMathsByStrips(Module& module, Function& function);
// Whether that would leave no call in this loop.
bool mathsSuitStrips(const Op* loop);

// For `simplify`. Each appends what replaces a loop that is in no block, and returns true, or does nothing.
bool makeCounted(Builder& b, Op* loop);
bool unroll(Builder& b, Op* loop);
// Makes room in front of a counted loop for all that it appends to a vector.
bool hoistGrowth(Builder& b, Op* loop);
// Replaces the values that a counted loop carries by a constant step with formulas in its index.
bool solveInductions(Builder& b, Op* loop);

} // namespace sgc
