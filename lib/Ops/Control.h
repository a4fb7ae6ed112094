// Branches and loops.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

// Runs its blocks, and gives what they yield.
struct BlockOp : Op {
  void declareEffects(Effects& e) const override { e.runsBlocks(); }
  void forward(Tangents& t) final { addCompanions(t.b, t); }
  void forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const override;

  // Gives each result that needs a companion one, and has the blocks yield it.
  virtual void addCompanions(Builder& b, Companions& companions);
  // The value that decides which blocks run, or how often.
  virtual Value* decision() const = 0;
};

struct If final : BlockOp {
  DECLARE_OP;
  OPERAND(0, Bool, condition);
  bool reversed = false; // a tile takes the second arm first
  bool shortcut = false; // its second arm only saves time, so a tile may take the first for all lanes
  ATTRIBUTES(reversed, shortcut);

  Value* decision() const override { return condition(); }
  void reverse(Adjoints& d) override;
  bool isWellFormed() const override;
};

// The program's promise that no iteration touches what another writes, but under a lock.
NAMED_ENUM(Parallel, no, iterations,
           threads); // each iteration is all that one thread of a team does between two meetings
inline bool isSet(Parallel parallel) { return parallel != Parallel::no; }

// A loop carries values. Their initial ones are its last operands, and their final ones its results.
struct Loop : BlockOp {
  bool rewindsTape = false; // each iteration takes back what it put on the tape
  Parallel parallel = {};

  unsigned carriedCount() const { return results.size(); }
  Value*& initial(unsigned k) { return operands[operands.size() - carriedCount() + k]; }
  Value* initial(unsigned k) const { return operands[operands.size() - carriedCount() + k]; }
  Value* carried(unsigned k) const { return body()->arguments[body()->arguments.size() - carriedCount() + k]; }
  Value*& next(unsigned k) const { return body()->yields[body()->yields.size() - carriedCount() + k]; }
  // Carries one more value, whose next value is at first itself. Returns its position.
  unsigned addCarried(Module& module, Value* initial, llvm::StringRef name = {});
  void removeCarried(unsigned k);

  void reverse(Adjoints& d) final;
  void addCompanions(Builder& b, Companions& companions) final;
  void forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const final;
};

// Its block takes the index, and then what it carries.
struct For final : Loop {
  DECLARE_OP;
  OPERAND(0, Size, count);
  OPERANDS(1, Any, initials);
  bool reversed = false;           // the index runs downward
  bool splittable = false;         // a derivative passes through it, so its rounding may change
  bool independent = false;        // no iteration depends on another
  std::vector<std::int64_t> pairs; // of the pushes or pops that each iteration makes, as its adjoint or original does
  ATTRIBUTES(reversed, splittable, independent, rewindsTape, pairs, parallel);

  Value* index() const { return body()->arguments[0]; }
  Value* decision() const override { return count(); }
  bool isWellFormed() const override;
};

// Its block yields whether to go again, and then what it carries.
struct While final : Loop {
  DECLARE_OP;
  OPERANDS(0, Any, initials);
  ATTRIBUTES(rewindsTape, parallel);

  Value*& again() const { return body()->yields[0]; }
  Value* decision() const override { return again(); }
  bool isWellFormed() const override;
};

// Runs its block once, as a function of its own that is never inlined.
struct Outlined final : GeneratedOp {
  DECLARE_OP;
  void declareEffects(Effects& e) const override { e.runsBlocks(); }
  bool isWellFormed() const override;
};

// Gives up a tile or a kernel, so that the plain body runs its elements.
struct Bail final : GeneratedOp {
  DECLARE_OP;
  bool defers = false; // only this tile, which has had no effect so far. Otherwise all of its chunk
  ATTRIBUTES(defers);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = true; }
};

// Throws an error that names its place, for a fault that only shows at run time.
struct Fail final : PassiveOp {
  DECLARE_OP;
  OPERANDS(0, Any, shown); // an index and a size, or nothing
  llvm::StringRef message;
  bool isOutOfRange = false;
  ATTRIBUTES(message, isOutOfRange);
  void declareEffects(Effects& e) const override { e.isOrdered(), e.mayThrow = e.neverReturns = true; }
};

// If the op is a check, which is an `if` that either fails or does nothing: its `fail`.
const Fail* failureOf(const Op* op);

bool haveSameTypes(llvm::ArrayRef<Value*> left, llvm::ArrayRef<Value*> right);

} // namespace sgc
