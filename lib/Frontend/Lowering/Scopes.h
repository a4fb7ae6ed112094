// The scopes that are open at a point in a function: where their variables live, and what runs as each one ends.
#pragma once

#include "Frontend/Lowering/Unit.h"
#include "Ops/Ops.h"

namespace sgc {

struct Scope {
  Block* storage; // where its variables are allocated
  Block* block;   // where it ends
  bool isFullExpression;
  std::vector<std::function<void()>> cleanups = {}; // each appends ops, the last one first
};

class Scopes {
public:
  Scopes(Builder& b, Unit& unit) : b(b), unit(unit) {}

  // Each opens a scope, lowers its contents, and appends its cleanups.
  void inBlock(llvm::function_ref<void()> lower, Block* storage = nullptr);
  void inFullExpression(llvm::function_ref<void()> lower);

  Scope& innermost() { return open.back(); }
  Scope& innermostBlock();
  Scope& outermost() { return open.front(); }

  // These use the innermost scope, unless they are given one.
  Value* allocate(std::int64_t size, llvm::StringRef name = {}, const Scope* scope = nullptr);
  Value* allocate(clang::QualType type, llvm::StringRef name = {}, const Scope* scope = nullptr);
  Value* makeFlag(llvm::StringRef name, const Scope* scope = nullptr); // which starts as false

  // What must outlive a branch of the statement being lowered in `outer` goes in front of that statement.
  void beforeStatementIn(Block* outer, llvm::function_ref<void()> lower);

private:
  Builder& b;
  Unit& unit;
  std::deque<Scope> open;
};

} // namespace sgc
