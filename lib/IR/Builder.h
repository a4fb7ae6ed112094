// Appends ops to a block, folding the ones whose result is already known.
#pragma once

#include "IR/IR.h"

namespace sgc {

class Builder {
public:
  Module& module;
  Block* block;
  const Location* location = nullptr;

  Builder(Module& module, Block* block, const Location* location = nullptr)
      : module(module), block(block), location(location) {}

  // Appends an op as it is.
  Op* create(Kind kind, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results = {}, std::int64_t imm = 0);
  // Appends an op with one result, unless it folds.
  Value* compute(Kind kind, llvm::ArrayRef<Value*> operands, Type type, std::int64_t imm = 0,
                 llvm::StringRef text = {});
  // A simpler value equal to the result of `op`, or null. `op` need not be in a block.
  Value* fold(const Op& op);

  Value* integer(Type type, std::int64_t value);
  Value* real(Type type, double value);
  Value* zero(Type type) { return integer(type, 0); }
  Value* boolean(bool value) { return integer(Scalar::Bool, value ? 1 : 0); }
  Value* size(std::int64_t value) { return integer(Scalar::U64, value); }

  Value* binary(Kind kind, Value* a, Value* b);
  Value* add(Value* a, Value* b) { return binary(Kind::Add, a, b); }
  Value* sub(Value* a, Value* b) { return binary(Kind::Sub, a, b); }
  Value* mul(Value* a, Value* b) { return binary(Kind::Mul, a, b); }
  Value* div(Value* a, Value* b) { return binary(Kind::Div, a, b); }
  Value* neg(Value* a) { return compute(Kind::Neg, a, a->type); }
  Value* invert(Value* a) { return compute(Kind::Not, a, a->type); }
  Value* select(Value* condition, Value* a, Value* b) { return compute(Kind::Select, {condition, a, b}, a->type); }
  Value* cast(Value* a, Scalar to) { return compute(Kind::Cast, a, a->type.with(to)); }
  Value* math(llvm::StringRef name, llvm::ArrayRef<Value*> arguments);
  Value* isPositive(Value* count) { return binary(Kind::Lt, zero(count->type), count); }

  Value* index(Value* pointer, Value* position, std::int64_t stride);
  Value* field(Value* pointer, std::int64_t offset) { return compute(Kind::Field, pointer, pointer->type, offset); }
  Value* load(Value* pointer, Type type) { return create(Kind::Load, pointer, type)->result(); }
  Op* store(Value* pointer, Value* value) { return create(Kind::Store, {pointer, value}); }

  Op* createIf(Value* condition);
  Op* createFor(Value* count, llvm::StringRef indexName = {});

  // Runs `fill` with the builder at the end of another block.
  void within(Block* other, llvm::function_ref<void()> fill);
  // Empties `target` and hands each of its ops to `visit`, which appends it again, or what replaces it.
  void rewrite(Block* target, llvm::function_ref<void(Op*)> visit);
};

} // namespace sgc
