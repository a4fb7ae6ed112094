// Ops that compute nothing. Each tells something to an analysis or a pass.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// Its input, which differs between ranks.
struct Varying final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Any, input);
  void declareEffects(Effects& e) const override { e.varies = true; }
  Value* timesPartial(Derivatives& /*rules*/, Value* d, unsigned /*position*/) const override { return d; }
};

// Its input, as how many elements a vector is about to gain.
struct Growth final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Offset, count);
};

// Whether tangents are being computed. It chooses between a function's body and its pushforward rule.
struct ForwardMode final : PassiveOp {
  DECLARE_OP;
};

// Whether the stage under the `if` on this can add straight to its totals.
struct SumsInPlace final : PassiveOp {
  DECLARE_OP;
  void declareEffects(Effects& e) const override { e.readsUnlisted(); }
};

// One that has no result, and stays where it is.
struct Marker : PassiveOp {
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// The loop around it is to be run again, not saved.
struct Checkpoint final : Marker {
  DECLARE_OP;
  OPERAND(0, Size, budget); // of states. Zero is for about the square root of the steps, and -1 for no limit
};

// The rest of its block is for one of the targets that a call might have at run time.
struct Candidate final : Marker {
  DECLARE_OP;
  llvm::StringRef title;
  std::int64_t call = 0; // the same for all the candidates of one call
  ATTRIBUTES(title, call);
};

// The input, or its first bytes if it is a pointer, must have no derivative.
struct RequireData final : Marker {
  DECLARE_OP;
  OPERAND(0, Any, input);
  std::int64_t bytes = 0;
  llvm::StringRef message;
  ATTRIBUTES(bytes, message);
};

// A custom rule's pullback reads what an argument points to, and maybe the object itself. That memory
// must stay as it is until then. If it may not, the rule has to copy a whole object, or else this is an error.
struct RequireUnchanged final : Marker {
  DECLARE_OP;
  OPERAND(0, Pointer, ruleResult);
  OPERAND(1, Pointer, object);
  std::int64_t bytes = 0;
  bool includesObject = false;
  llvm::StringRef type;
  std::vector<llvm::StringRef> wholeTypes; // that the rule can copy it as
  llvm::StringRef message;
  bool checksCopy = false; // at run time, that the object is of a type that can be copied
  ATTRIBUTES(bytes, includesObject, type, wholeTypes, message, checksCopy);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = checksCopy; }
};

} // namespace sgc
