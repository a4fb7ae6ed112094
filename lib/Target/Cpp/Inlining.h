// Decides which of a function's ops are written where they are used, and so where in the text each value is read.
#pragma once

#include "Analysis/Pointees.h"

namespace sgc {

// For the body of a stage: the ops that are the same for each of a thread's elements, and go in front of their loop.
llvm::DenseSet<const Op*> prologueOf(const Block* block);

class Inlining {
public:
  // Positions rise through the text. Each stretch of it with no write to memory has a number too.
  struct Span {
    int start, endOfBody, end, stretch;
  };
  struct Use {
    const Op* statement;
    const Block* block;
    int position, stretch;
    unsigned depth = 0;
    bool mayInline = true, isAddress = false;
  };

  explicit Inlining(const Function& function) { findUses(function.body); }

  // Such an op needs no statement. That includes a pure one whose result is not used.
  bool isInlined(const Op* op) const { return inlined.contains(op); }
  Span spanOf(const Op* op) const { return spans.at(op); }
  llvm::ArrayRef<Use> usesOf(const Value* value) const;

private:
  void findUses(const Block* block);
  bool shouldInline(const Op* op) const;

  int position = 0, stretch = 0;
  llvm::DenseMap<const Op*, Span> spans;
  llvm::DenseMap<const Value*, llvm::SmallVector<Use, 1>> uses;
  llvm::DenseSet<const Op*> inlined;
};

} // namespace sgc
