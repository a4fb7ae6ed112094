#include "IR/IR.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {

Block* Value::block() const { return op ? op->parent : owner; }

std::optional<std::int64_t> Value::integer() const {
  return isConstant() && !type.isReal() ? std::optional(bits) : std::nullopt;
}

std::optional<double> Value::real() const {
  return isConstant() && type.isReal() ? std::optional(std::bit_cast<double>(bits)) : std::nullopt;
}

void Block::take(std::vector<Op*>::iterator position, Block& other) {
  for (Op* op : other.ops) op->parent = this;
  ops.insert(position, other.ops.begin(), other.ops.end());
  other.ops.clear();
}

Function* Module::addFunction(llvm::StringRef name) {
  Function* function = &allFunctions.emplace_back();
  function->name = name.str();
  if (!functionNames.insert(name).second) function->name += "." + std::to_string(allFunctions.size());
  function->body = &blocks.emplace_back();
  functions.push_back(function);
  return function;
}

Value* Module::constant(Type type, std::int64_t bits) {
  Value*& value = constants[{2 * static_cast<int>(type.scalar) + (type.lanes ? 1 : 0), bits}];
  if (!value) value = &values.emplace_back(Value{.type = type, .bits = bits});
  return value;
}

Block* Module::addBlock(Op* parent) {
  Block* block = &blocks.emplace_back();
  block->parent = parent;
  if (parent) parent->blocks.push_back(block);
  return block;
}

Value* Module::addResult(Op* op, Type type, llvm::StringRef name) {
  return op->results.emplace_back(&values.emplace_back(Value{.type = type, .op = op, .name = name}));
}

Value* Module::addArgument(Block* block, Type type, llvm::StringRef name) {
  return block->arguments.emplace_back(&values.emplace_back(Value{.type = type, .owner = block, .name = name}));
}

void Module::handOverResults(Op* from, Op* to) {
  to->results = std::exchange(from->results, {});
  for (Value* result : to->results) {
    result->op = to;
    addResult(from, result->type, result->name);
  }
}

void walk(const Block* block, llvm::function_ref<void(Op*)> visit) {
  for (Op* op : block->ops) {
    visit(op);
    for (const Block* nested : op->blocks) walk(nested, visit);
  }
}

bool anyOp(const Block* block, llvm::function_ref<bool(Op*)> test) {
  return llvm::any_of(block->ops, [&](Op* op) {
    return test(op) || llvm::any_of(op->blocks, [&](const Block* nested) { return anyOp(nested, test); });
  });
}

std::size_t countOps(const Block* block) {
  std::size_t count = 0;
  walk(block, [&](const Op*) { ++count; });
  return count;
}

void forEachUse(Block* block, llvm::function_ref<void(Value*&, Block*)> visit) {
  for (Op* op : block->ops) {
    for (Value*& operand : op->operands) visit(operand, block);
    for (Block* nested : op->blocks) forEachUse(nested, visit);
  }
  for (Value*& yield : block->yields) visit(yield, block);
}

Value* resolved(Value* value) {
  while (value->replacement) value = value->replacement;
  return value;
}

void resolveUses(Block* block) {
  forEachUse(block, [](Value*& use, Block*) { use = resolved(use); });
}

bool isInside(const Block* block, const Op* ancestor) {
  while (block && block->parent != ancestor) block = block->outer();
  return block != nullptr;
}

bool mayThrow(const Op* op) {
  return op->effects().mayThrow ||
         llvm::any_of(op->blocks, [](const Block* block) { return llvm::any_of(block->ops, mayThrow); });
}

bool endsInThrow(const Block* block) { return !block->ops.empty() && block->ops.back()->effects().neverReturns; }

bool isOnWayToThrow(const Op* op) { return op && (endsInThrow(op->parent) || isOnWayToThrow(op->parent->parent)); }

void walkUnlessThrown(const Block* block, llvm::function_ref<void(Op*)> visit) {
  if (endsInThrow(block)) return;
  for (Op* op : block->ops) {
    visit(op);
    for (const Block* nested : op->blocks) walkUnlessThrown(nested, visit);
  }
}

} // namespace sgc
