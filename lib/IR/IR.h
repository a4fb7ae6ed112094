// Structured SSA over untyped memory: blocks, functions, and the module that owns them.
#pragma once

#include "IR/Op.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <bit>
#include <deque>
#include <string>

namespace sgc {

struct Block {
  Values arguments;
  std::vector<Op*> ops;
  Values yields;
  Op* parent = nullptr; // null for a function's body

  void append(Op* op) {
    op->parent = this;
    ops.push_back(op);
  }
  void prepend(Op* op) {
    op->parent = this;
    ops.insert(ops.begin(), op);
  }
  // Moves all the ops of another block in front of `position`.
  void take(std::vector<Op*>::iterator position, Block& other);
  Block* outer() const { return parent ? parent->parent : nullptr; }
};

struct Function {
  std::string name;
  Block* body = nullptr;
  const Location* location = nullptr;
  // An entry point takes a pointer to each argument; these are the ones with a derivative.
  bool isEntry = false;
  bool isInner = false; // it is an entry point only for a derivative that another takes
  std::vector<bool> differentiable;
  bool takesTape = true;
};

// Nothing is freed before the module is.
class Module {
public:
  std::vector<Function*> functions;

  Function* addFunction(llvm::StringRef name); // made unique if need be
  Op* addOp(std::unique_ptr<Op> op) { return ops.emplace_back(std::move(op)).get(); }
  // Equal constants are one value, which is in scope everywhere.
  Value* constant(Type type, std::int64_t bits);
  Block* addBlock(Op* parent);
  Value* addResult(Op* op, Type type, llvm::StringRef name = {});
  Value* addArgument(Block* block, Type type, llvm::StringRef name = {});
  // The results of `from` then come from `to`, and `from` gets new ones of the same types.
  void handOverResults(Op* from, Op* to);
  std::int64_t freshNumber() { return ++lastNumber; }

  llvm::StringRef keep(std::string text) { return strings.emplace_back(std::move(text)); }
  template <class T>
    requires std::is_aggregate_v<T>
  const T* keep(T value) {
    return static_cast<const T*>(objects.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

private:
  std::deque<Function> allFunctions;
  llvm::StringSet<> functionNames;
  llvm::DenseMap<std::pair<int, std::int64_t>, Value*> constants;
  std::int64_t lastNumber = 0;
  std::vector<std::unique_ptr<Op>> ops;
  std::deque<Block> blocks;
  std::deque<Value> values;
  std::deque<std::string> strings;
  std::vector<std::shared_ptr<void>> objects;
};

// Visits ops in program order, each before those it holds.
void walk(const Block* block, llvm::function_ref<void(Op*)> visit);
// The same for the ops of one kind or family.
template <class T> void walkEach(const Block* block, llvm::function_ref<void(T*)> visit) {
  walk(block, [&](Op* op) {
    if (T* found = op->as<T>()) visit(found);
  });
}
bool anyOp(const Block* block, llvm::function_ref<bool(Op*)> test);
template <class... T> bool containsOp(const Block* block) {
  return anyOp(block, [](const Op* op) { return op->is<T...>(); });
}
std::size_t countOps(const Block* block);
// Visits every operand and yield in the block, nested ones included.
void forEachUse(Block* block, llvm::function_ref<void(Value*&, Block*)> visit);

Value* resolved(Value* value);
void resolveUses(Block* block);
// Has what `replacement` gives stand for the result of each op of a kind. Returns whether there was one.
template <class T> bool replaceEach(const Function& function, llvm::function_ref<Value*(T*)> replacement) {
  bool found = false;
  walkEach<T>(function.body, [&](T* op) { found = true, op->result()->replacement = replacement(op); });
  resolveUses(function.body);
  return found;
}

bool isInside(const Block* block, const Op* ancestor);
inline bool isInside(const Value* value, const Op* ancestor) { return isInside(value->block(), ancestor); }

// Whether the op, or one that it holds, may throw.
bool mayThrow(const Op* op);
// Whether control never reaches the end of the block.
bool endsInThrow(const Block* block);
// Whether the op is anywhere within such a block.
bool isOnWayToThrow(const Op* op);
// Visits the ops that can run to their end, each before those it holds.
void walkUnlessThrown(const Block* block, llvm::function_ref<void(Op*)> visit);

} // namespace sgc
