#include "IR/Builder.h"

#include <llvm/Support/MathExtras.h>

#include <utility>

namespace sgc {

Op* Builder::create(Kind kind, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results, std::int64_t imm) {
  Op* op = module.makeOp(kind);
  op->operands.assign(operands.begin(), operands.end());
  op->imm = imm;
  op->location = location;
  for (const Type type : results) module.addResult(op, type);
  block->append(op);
  return op;
}

Value* Builder::compute(Kind kind, llvm::ArrayRef<Value*> operands, Type type, std::int64_t imm, llvm::StringRef text) {
  Value result{.type = type};
  const Op wanted{.kind = kind, .operands = Values(operands), .results = {&result}, .imm = imm, .text = text};
  if (Value* known = fold(wanted)) return known;
  Op* op = create(kind, operands, type, imm);
  op->text = text;
  return op->result();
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

Value* Builder::binary(Kind kind, Value* a, Value* b) {
  const bool compares = kind >= Kind::Eq && kind <= Kind::Le;
  return compute(kind, {a, b}, compares ? a->type.with(Scalar::Bool) : a->type);
}

Value* Builder::math(llvm::StringRef name, llvm::ArrayRef<Value*> arguments) {
  return compute(Kind::Math, arguments, arguments.front()->type, 0, name);
}

Value* Builder::index(Value* pointer, Value* position, std::int64_t stride) {
  const Type type{Scalar::Ptr, pointer->type.lanes || position->type.lanes};
  return compute(Kind::Index, {pointer, cast(position, Scalar::I64)}, type, stride);
}

Op* Builder::createIf(Value* condition) {
  Op* op = create(Kind::If, condition);
  module.addBlock(op);
  module.addBlock(op);
  return op;
}

Op* Builder::createFor(Value* count, llvm::StringRef indexName) {
  Op* op = create(Kind::For, cast(count, Scalar::U64));
  module.addArgument(module.addBlock(op), Scalar::U64, indexName);
  return op;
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

} // namespace sgc
