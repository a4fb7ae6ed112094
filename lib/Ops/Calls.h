// Calls of functions in the IR.
#pragma once

#include "IR/Linkage.h"
#include "Ops/Address.h"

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

// A call that catches what its callee throws, and stores it in the std::exception_ptr at its last operand. The results
// then mean nothing. The inliner makes an ordinary call of it.
struct Invoke final : GeneratedOp {
  DECLARE_OP;
  OPERANDS(0, Any, inputs);
  Function* callee = nullptr;
  ATTRIBUTES(callee);

  void declareEffects(Effects& e) const override { e.isOrdered(), e.writesUnlisted = true; }
  bool isWellFormed() const override { return callee && operands.size() == callee->body->arguments.size() + 1; }
  Function* referencedFunction() const override { return callee; }
};

// What a call that is chosen at run time is chosen by. Where generated code cannot name the real thing, it is a token:
// a number that only generated code understands, and that native code must never see.
struct CodeAddress : Global {
  llvm::StringRef identity;
  virtual bool isToken() const = 0;
};

struct FunctionRef final : CodeAddress {
  DECLARE_OP;
  llvm::StringRef expression;  // C++ that gives it, if it can be named
  Function* lowered = nullptr; // what a call through it runs
  ATTRIBUTES(identity, expression, lowered);
  bool isToken() const override { return expression.empty(); }
  Function* referencedFunction() const override { return lowered; }
};

// What a lowered constructor stores in place of the pointer to a table of virtual functions.
struct ClassToken final : CodeAddress {
  DECLARE_OP;
  ATTRIBUTES(identity);
  bool isToken() const override { return true; }
};

// The number of the token that stands for such a pointer, or that it is.
struct ClassOf final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Pointer, table);
  void declareEffects(Effects& e) const override { e.mayTrap = true; }
  Value* fold(Builder& b) const override;
  std::optional<Values> expand(Builder& b) const override;
};

// As `token_of` in <shardgrad/ad/native.h> gives it.
std::uint64_t tokenNumber(llvm::StringRef identity);
// Of the part that starts `offset` bytes into an object of the class.
std::string classIdentity(llvm::StringRef name, std::int64_t offset);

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

// Whether the destructors that guards run count as called.
enum class Unwinding : bool { LeftOut, Included };

// The functions that `root` may call, itself first.
std::vector<Function*> reachableFrom(Function* root, Unwinding unwinding = Unwinding::LeftOut);
// Whether `test` holds for an op in any of those.
bool anyReachableOp(Function* root, llvm::function_ref<bool(Op*)> test);
// Copies those, so that a pass can specialise them.
Function* cloneWithCallees(Module& module, Function* root);

} // namespace sgc
