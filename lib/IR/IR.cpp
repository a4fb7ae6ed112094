#include "IR/IR.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {

llvm::ArrayRef<OpInfo> opTable() {
  static constexpr OpInfo table[] = {
#define OP(kind, spelling, effect, operands) {spelling, Effect::effect, operands},
#include "IR/Ops.def"
  };
  return table;
}

const Location* userLocation(const Location* location) {
  while (location && location->inLibrary) location = location->caller;
  return location;
}

Block* Value::block() const { return op ? op->parent : owner; }

bool Value::isConstant() const { return definedBy(Kind::Const) != nullptr; }

Op* Value::definedBy(Kind kind) const { return op && op->is(kind) ? op : nullptr; }

std::optional<std::int64_t> Value::integer() const {
  if (!definedBy(Kind::Const) || type.isReal()) return std::nullopt;
  return op->imm;
}

std::optional<double> Value::real() const {
  if (!definedBy(Kind::Const) || !type.isReal()) return std::nullopt;
  return std::bit_cast<double>(op->imm);
}

Value* Op::mask() const {
  const unsigned position = is(Kind::Load) ? 1 : 2;
  return operands.size() > position ? operands[position] : nullptr;
}

Value* Op::carried(unsigned k) const { return body()->arguments[k + (is(Kind::For) ? 1 : 0)]; }

Value*& Op::next(unsigned k) const { return body()->yields[k + (is(Kind::Loop) ? 1 : 0)]; }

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
  if (!value) {
    value = addResult(makeOp(Kind::Const), type);
    value->op->imm = bits;
  }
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

unsigned Module::addCarried(Op* loop, Value* initial, llvm::StringRef name) {
  loop->operands.push_back(initial);
  loop->body()->yields.push_back(addArgument(loop->body(), initial->type, name));
  addResult(loop, initial->type, name);
  return loop->results.size() - 1;
}

void Module::removeCarried(Op* loop, unsigned k) {
  const unsigned fromEnd = loop->results.size() - k;
  for (Values* list : {&loop->operands, &loop->body()->arguments, &loop->body()->yields})
    list->erase(list->end() - fromEnd);
  loop->results.erase(loop->results.begin() + k);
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

Op* enclosingStage(const Block* block) {
  for (; block && block->parent; block = block->outer())
    if (block->parent->is(Kind::Stage)) return block->parent;
  return nullptr;
}

bool isInLoop(const Block* block) {
  for (; block && block->parent; block = block->outer())
    if (block->parent->repeats()) return true;
  return false;
}

std::vector<Function*> reachableFrom(Function* root) {
  llvm::SetVector<Function*, std::vector<Function*>> found;
  found.insert(root);
  for (std::size_t next = 0; next < found.size(); ++next)
    walk(found[next]->body, [&](const Op* op) {
      if (op->is(Kind::Call)) found.insert(op->callee);
    });
  return found.takeVector();
}

} // namespace sgc
