// Where the pointers of one body may lead: to the memory that it allocates for each element, or outside.
// Unlike PointsTo, this runs after differentiation, so it follows pointers through the tape.
#pragma once

#include "Ops/Ops.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {

class OwnMemory {
public:
  // An allocation and an offset within its elements. Outside memory has no allocation.
  using Slot = std::pair<const Op*, std::int64_t>;
  using Slots = llvm::SmallSetVector<Slot, 2>;

  // Several stages, if one pops what another pushed.
  explicit OwnMemory(llvm::ArrayRef<const Stage*> stages);

  Slots slotsOf(const Value* pointer) const;
  bool leadsOutside(const Value* pointer) const { return slotsOf(pointer).contains({nullptr, 0}); }
  // Whether a tile widens each scalar there to all its lanes. Otherwise each lane has its own plain memory.
  bool isInterleaved(const Value* pointer) const;
  // Whether it leads only to memory that nothing but the body's own loads and stores can see.
  bool isConfined(const Value* pointer) const;
  // Several, once a loop is unrolled.
  llvm::ArrayRef<const Op*> popsOf(const Push* push) const;

private:
  struct Contents {
    Slots pointers;
    std::int64_t size = 0; // of the scalars accessed there
  };

  void visit(const Op* op);
  void derive(const Op* op);
  void access(const Value* pointer, std::int64_t size);
  void point(const Value* pointer, const Slots& targets);
  void mark(llvm::DenseSet<const Op*>& allocations, const Slots& slots);
  void spread();

  llvm::SmallVector<const Stage*, 2> stages;
  llvm::DenseMap<const Value*, Slots> slots;
  llvm::DenseMap<Slot, Contents> contents;
  llvm::DenseSet<const Op*> escaped, plain;
  llvm::DenseMap<std::int64_t, llvm::SmallVector<const Op*, 1>> pops;
  bool changed = false;
};

} // namespace sgc
