// Calls of functions in the IR.
#pragma once

#include "IR/Linkage.h"
#include "Ops/Rules.h"

namespace sgc {

struct Call final : Op {
  DECLARE_OP;
  OPERANDS(0, Any, arguments);
  Function* callee = nullptr;
  bool reversed = false; // a tile makes the call for its last lane first
  ATTRIBUTES(callee, reversed);

  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override { addCompanions(t.b, t); }
  void reverse(Adjoints& d) override;
  void forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> flow) const override;
  bool isWellFormed() const override;
  Function* referencedFunction() const override { return callee; }

  // The callee takes companions after its own parameters, and returns them after its own results.
  void addCompanions(Builder& b, Companions& companions);
};

// The address of a function of the user's.
struct FunctionRef final : PassiveOp {
  DECLARE_OP;
  llvm::StringRef expression;  // C++ that gives it, if it can be named
  Function* lowered = nullptr; // what a call through it runs
  ATTRIBUTES(expression, lowered);
  Function* referencedFunction() const override { return lowered; }
};

// If an exception passes before the dismiss, the destructor ends the object. With `exists`, only if that bool in memory
// is then true.
struct Guard final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, object);
  OPTIONAL_OPERAND(1, Pointer, exists);
  std::int64_t size = 0;
  Function* destructor = nullptr;
  bool freesOnly = false; // the destructor runs none of the user's code
  bool isNative = false;  // all that the object owns is out of the tool's sight
  ATTRIBUTES(size, destructor, freesOnly, isNative);

  void declareEffects(Effects& e) const override { e.isOrdered(); }
  bool isWellFormed() const override { return blocks.empty() && results.size() == 1 && destructor; }
  Function* referencedFunction() const override { return destructor; }
};

struct Dismiss final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, guard);
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// What a file offers to the others. It is alone in a function that is never called.
struct Exports final : PassiveOp {
  DECLARE_OP;
  std::vector<Definition> definitions;
  ATTRIBUTES(definitions);
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// The functions that `root` may call, itself first.
std::vector<Function*> reachableFrom(Function* root);
// Whether `test` holds for an op in any of those.
bool anyReachableOp(Function* root, llvm::function_ref<bool(Op*)> test);
// Copies those, so that a pass can specialise them.
Function* cloneWithCallees(Module& module, Function* root);

} // namespace sgc
