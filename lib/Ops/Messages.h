// The program's own calls of MPI, where they may carry derivatives.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// Whether any of the call's messages has a derivative. It chooses between a `message` and a native call.
struct TracksMessages final : PassiveOp {
  DECLARE_OP;
};

// Makes the call whose arguments `note_arguments` has just been given, and moves derivatives as that moves values.
// A receive that does not block counts as writing its buffer here, since the program may not touch that until its wait.
struct Message final : Op {
  DECLARE_OP;
  // For the values, and then for each of their tangents: what is sent and what is received, or null.
  OPERANDS(0, Pointer, buffers);
  llvm::StringRef routine; // without "MPI_"
  std::int64_t size = 0;   // of a real. Zero for a wait
  bool isCollective = false;
  bool mayBeInPlace = false;                       // so that it sends from where it receives
  std::optional<std::int64_t> sendTag, receiveTag; // if they are constants, and no wildcard
  bool recorded = false;   // its buffers are followed by their shadows, and its result is what `transpose_rule` takes
  std::int64_t stream = 0; // of the journal, by which a checkpointed step that runs again finds its first run
  ATTRIBUTES(routine, size, isCollective, mayBeInPlace, sendTag, receiveTag, recorded, stream);

  llvm::ArrayRef<Value*> layers() const { return buffers().take_front(operands.size() / (recorded ? 2 : 1)); }
  // Whether what it sends may be what `other` receives, on some rank.
  bool mayReach(const Message& other) const;

  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override { appendShadows(t); }
  void reverse(Adjoints& d) override;
  bool isWellFormed() const override;

private:
  void appendShadows(Derivatives& rules);
};

} // namespace sgc
