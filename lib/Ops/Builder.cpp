#include "Ops/Builder.h"

#include <llvm/Support/MathExtras.h>

#include <utility>

namespace sgc {

Op* Builder::append(std::unique_ptr<Op> made, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results) {
  Op* op = module.addOp(std::move(made));
  op->operands.assign(operands.begin(), operands.end());
  op->results.clear();
  op->blocks.clear();
  op->location = location;
  for (const Type type : results) module.addResult(op, type);
  block->append(op);
  return op;
}

Value* Builder::appendUnlessFolded(Op& wanted, llvm::ArrayRef<Value*> operands, Type type) {
  Value result{.type = type, .op = &wanted};
  wanted.operands = Values(operands);
  wanted.results = {&result};
  Value* known = wanted.fold(*this);
  wanted.results.clear();
  return known ? known : append(wanted.info().copy(wanted), operands, type)->result();
}

Value* Builder::integer(Type type, std::int64_t value) {
  if (type.isReal()) return real(type, static_cast<double>(value));
  const auto bits = static_cast<unsigned>(8 * type.size());
  if (type.isBool()) value = value != 0 ? 1 : 0;
  else if (type.isSigned()) value = llvm::SignExtend64(value, bits);
  else value &= static_cast<std::int64_t>(llvm::maxUIntN(bits));
  return module.constant(type, value);
}

Value* Builder::real(Type type, double value) {
  if (type.scalar == Scalar::F32) value = static_cast<float>(value);
  return module.constant(type, std::bit_cast<std::int64_t>(value));
}

Value* Builder::binaryLike(const BinaryOp* op, Value* a, Value* b) {
  return appendUnlessFolded(*op->info().copy(*op), {a, b}, op->is<Comparison>() ? a->type.with(Scalar::Bool) : a->type);
}

Value* Builder::index(Value* pointer, Value* position, std::int64_t stride) {
  const Type type{Scalar::Ptr, pointer->type.lanes || position->type.lanes};
  return compute<Index>({pointer, cast(position, Scalar::I64)}, type, stride);
}

If* Builder::createIf(Value* condition) {
  If* op = create<If>(condition);
  module.addBlock(op);
  module.addBlock(op);
  return op;
}

void Builder::onlyIf(Value* condition, llvm::function_ref<void()> fill) {
  if (!condition->integer()) within(createIf(condition)->body(), fill);
  else if (condition->integer() != 0) fill();
}

Block* Builder::createAlternative(Value* condition, Op* op) {
  If* choice = createIf(condition);
  choice->blocks[1]->append(op);
  module.handOverResults(op, choice);
  choice->blocks[1]->yields = op->results;
  return choice->body();
}

For* Builder::createFor(Value* count, llvm::StringRef indexName) {
  For* op = create<For>(cast(count, Scalar::U64));
  module.addArgument(module.addBlock(op), Scalar::U64, indexName);
  return op;
}

For* Builder::forEach(Value* count, llvm::function_ref<void(Value*)> fill, llvm::StringRef indexName) {
  For* op = createFor(count, indexName);
  within(op->body(), [&] { fill(op->index()); });
  return op;
}

void Builder::atStartOf(Block* other, llvm::function_ref<void()> fill) {
  const std::vector<Op*> rest = std::exchange(other->ops, {});
  within(other, fill);
  llvm::append_range(other->ops, rest);
}

void Builder::within(Block* other, llvm::function_ref<void()> fill) {
  Block* outer = std::exchange(block, other);
  const Location* outerLocation = location;
  fill();
  block = outer;
  location = outerLocation;
}

void Builder::rewrite(Block* target, llvm::function_ref<void(Op*)> visit) {
  within(target, [&] {
    for (Op* op : std::exchange(target->ops, {})) {
      location = op->location;
      for (Value*& operand : op->operands) operand = resolved(operand);
      visit(op);
    }
    for (Value*& yield : target->yields) yield = resolved(yield);
  });
}

void Builder::rewriteAll(Block* target, llvm::function_ref<void(Op*)> visit) {
  rewrite(target, [&](Op* op) {
    for (Block* nested : op->blocks) rewriteAll(nested, visit);
    visit(op);
  });
}

} // namespace sgc
