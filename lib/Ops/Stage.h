// Work that is shared among ranks and threads, and the containers that it reads and fills.
#pragma once

#include "Ops/Control.h"
#include "Ops/Memory.h"

namespace sgc {

NAMED_ENUM(Schedule, chunks, tasks, branches,
           blocks); // each element is a part of a parallel loop, and may change what it captures as that loop did

// Runs its block, which takes an index, for this rank's elements, and sums what it yields over all ranks. Result 0 is
// the record of the run. A second block, if any, is the same body for a tile; it takes the indices and the valid lanes.
struct Stage final : BlockOp {
  DECLARE_OP;
  OPERAND(0, Pointer, placement);       // a layout or a plan of tasks; for an adjoint, the record of the forward run
  OPERAND(1, Size, size);               // of all ranks' elements
  OPTIONAL_OPERAND(2, Pointer, kernel); // that can run in place of its block
  Schedule schedule = {};
  bool saves = false;              // it keeps each chunk's tape or, if it is an adjoint, reads that
  bool fused = false;              // it also accumulates the adjoint of seed 1. Its tile may give a needless NaN
  bool adjoint = false;            // it runs where its record ran
  bool addsToTotals = false;       // to replicated memory that is reduced at `totalsSite`
  bool addsToSums = false;         // that a `BlankSums` made, in place of filling a container
  bool sparse = false;             // some of the copies that it adds to may be
  std::vector<std::int64_t> sites; // of the reductions that it adds to
  std::int64_t tileVectors = 0;    // how many SIMD vectors of elements make a tile
  bool consecutive = false;        // a tile's elements follow one another
  bool raised = false;             // from a loop, so it runs on this rank alone
  bool threaded = false;           // from a parallel loop, with a plan for its placement. Otherwise one thread runs it
  bool givesResult = false;        // it is the adjoint of a stage whose plan says so
  std::int64_t spareSums = 0;      // besides those that it yields
  ATTRIBUTES(schedule, saves, fused, adjoint, addsToTotals, addsToSums, sparse, sites, tileVectors, consecutive, raised,
             threaded, givesResult, spareSums);

  Value* record() const { return results.front(); }
  llvm::ArrayRef<Value*> sums() const { return llvm::ArrayRef(results).drop_front(); }
  Value* decision() const override { return size(); }
  // It is within a task, for the sake of a GPU. On the host, the task's own thread runs it as a plain loop.
  bool isNested() const;

  void declareEffects(Effects& e) const override;
  void reverse(Adjoints& d) override;
  bool isWellFormed() const override;

private:
  void fuseWithAdjoint(Adjoints& d, Values seeds);
  void recomputeIn(Stage* again, Adjoints& d, Values seeds);
};

// Adds to a sum of the stage around it, which is chosen at run time.
struct AddToSpareSum final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Size, position);
  OPERAND(1, Real, term);
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// The total of such a sum.
struct SpareSum final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, record);
  OPERAND(1, Size, position);
  void declareEffects(Effects& e) const override { e.readsUnlisted(); }
};

Stage* enclosingStage(const Block* block);
// Whether the op is a loop or a stage.
inline bool repeats(const Op* op) { return op->is<Loop, Stage>(); }
// Whether the block is within such an op.
bool isInLoop(const Block* block);

// `data` again, as the immutable elements of a container.
struct Elements final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, data);
  OPERAND(1, Pointer, storage);
  OPERAND(2, Size, count);
  std::int64_t size = 0;
  llvm::StringRef type;  // of an element, unless copying its bytes copies it
  bool retained = false; // the reverse sweep reads them
  ATTRIBUTES(size, type, retained);
};

// The `elements` op that a pointer leads back to, through any nested vectors.
Elements* elementsOf(Value* pointer);

// `data` again, as fresh sharded memory that a body may fill.
struct Adopt final : Allocation {
  DECLARE_OP;
  OPERAND(0, Pointer, data);
  OPERAND(1, Pointer, storage);
  OPERAND(2, Size, count);
  ATTRIBUTES(size, layout);
  Value* countOrOne(Builder& /*b*/) const override { return count(); }
};

} // namespace sgc
