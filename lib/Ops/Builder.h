// Appends ops to a block, folding the ones whose result is already known.
#pragma once

#include "Ops/Address.h"
#include "Ops/Arithmetic.h"
#include "Ops/Control.h"
#include "Ops/Math.h"
#include "Ops/Memory.h"

namespace sgc {

class Builder {
public:
  Module& module;
  Block* block;
  const Location* location = nullptr;

  Builder(Module& module, Block* block, const Location* location = nullptr)
      : module(module), block(block), location(location) {}

  // Appends an op as it is. Any further arguments are its first attributes.
  template <class T>
  T* create(llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results = {}, const auto&... attributes) {
    auto op = std::make_unique<T>();
    assignAttributes(*op, attributes...);
    return static_cast<T*>(append(std::move(op), operands, results));
  }
  // The same for an op with one result, unless it folds.
  template <class T> Value* compute(llvm::ArrayRef<Value*> operands, Type type, const auto&... attributes) {
    T op;
    assignAttributes(op, attributes...);
    return appendUnlessFolded(op, operands, type);
  }
  // The same for an op of any kind, whose attributes are all zero.
  Op* create(const OpInfo& kind, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results) {
    return append(kind.create(), operands, results);
  }
  // Appends an op with the attributes and the result types of another, but no blocks.
  template <class T> T* createLike(const T* op, llvm::ArrayRef<Value*> operands) {
    const auto types = llvm::map_to_vector(op->results, [](const Value* result) { return result->type; });
    return static_cast<T*>(append(op->info().copy(*op), operands, types));
  }

  Value* integer(Type type, std::int64_t value);
  Value* real(Type type, double value);
  Value* zero(Type type) { return integer(type, 0); }
  Value* boolean(bool value) { return integer(Scalar::Bool, value ? 1 : 0); }
  Value* size(std::int64_t value) { return integer(Scalar::U64, value); }

  template <class T> Value* binary(Value* a, Value* b) {
    return compute<T>({a, b}, std::is_base_of_v<Comparison, T> ? a->type.with(Scalar::Bool) : a->type);
  }
  // What `op` would give for other operands.
  Value* binaryLike(const BinaryOp* op, Value* a, Value* b);
  Value* add(Value* a, Value* b) { return binary<Add>(a, b); }
  Value* sub(Value* a, Value* b) { return binary<Sub>(a, b); }
  Value* mul(Value* a, Value* b) { return binary<Mul>(a, b); }
  Value* div(Value* a, Value* b) { return binary<Div>(a, b); }
  Value* eq(Value* a, Value* b) { return binary<Eq>(a, b); }
  Value* ne(Value* a, Value* b) { return binary<Ne>(a, b); }
  Value* lt(Value* a, Value* b) { return binary<Lt>(a, b); }
  Value* le(Value* a, Value* b) { return binary<Le>(a, b); }
  Value* both(Value* a, Value* b) { return binary<And>(a, b); }
  Value* either(Value* a, Value* b) { return binary<Or>(a, b); }
  Value* neg(Value* a) { return compute<Neg>(a, a->type); }
  Value* invert(Value* a) { return compute<Not>(a, a->type); }
  Value* select(Value* condition, Value* a, Value* b) { return compute<Select>({condition, a, b}, a->type); }
  Value* cast(Value* a, Scalar to) { return compute<Cast>(a, a->type.with(to)); }
  Value* math(MathFunction function, llvm::ArrayRef<Value*> x) { return compute<Math>(x, x[0]->type, function); }
  Value* isPositive(Value* count) { return lt(zero(count->type), count); }

  Value* index(Value* pointer, Value* position, std::int64_t stride);
  Value* field(Value* pointer, std::int64_t offset) { return compute<Field>(pointer, pointer->type, offset); }
  Allocate* local(std::int64_t size) { return create<Allocate>({}, Type(Scalar::Ptr), size); }
  Allocate* allocate(Region region, Value* count, std::int64_t size) {
    return create<Allocate>(count, Type(Scalar::Ptr), size, region);
  }
  Value* load(Value* pointer, Type type) { return create<Load>(pointer, type)->result(); }
  Store* store(Value* pointer, Value* value) { return create<Store>({pointer, value}); }
  Accumulate* accumulate(Value* pointer, Value* value) { return create<Accumulate>({pointer, value}); }

  If* createIf(Value* condition);
  // Appends what `fill` appends, for when the condition holds.
  void onlyIf(Value* condition, llvm::function_ref<void()> fill);
  // Puts an op that is in no block in the second arm of a new `if`, which takes over its results. Returns the first
  // arm.
  Block* createAlternative(Value* condition, Op* op);
  For* createFor(Value* count, llvm::StringRef indexName = {});
  // A loop that carries nothing, with the body that `fill` appends for its index.
  For* forEach(Value* count, llvm::function_ref<void(Value*)> fill, llvm::StringRef indexName = {});

  // Runs `fill` with the builder at the end of another block.
  void within(Block* other, llvm::function_ref<void()> fill);
  // The same at its start.
  void atStartOf(Block* other, llvm::function_ref<void()> fill);
  // Empties `target` and hands each of its ops to `visit`, which appends it again, or what replaces it.
  void rewrite(Block* target, llvm::function_ref<void(Op*)> visit);
  // The same for the blocks within it too, each before the op that holds it.
  void rewriteAll(Block* target, llvm::function_ref<void(Op*)> visit);

private:
  static void assignAttributes([[maybe_unused]] auto& op, const auto&... values) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      ((std::get<K>(op.attributes()) = values), ...);
    }(std::index_sequence_for<decltype(values)...>());
  }
  Op* append(std::unique_ptr<Op> made, llvm::ArrayRef<Value*> operands, llvm::ArrayRef<Type> results);
  Value* appendUnlessFolded(Op& wanted, llvm::ArrayRef<Value*> operands, Type type);
};

} // namespace sgc
