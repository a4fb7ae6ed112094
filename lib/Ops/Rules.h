// What the forward and reverse rules of an op may ask. lib/AD answers.
#pragma once

#include "IR/Diagnostics.h"
#include "IR/OpDefinition.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include <functional>

namespace sgc {

struct Limit;
struct Loop;
struct For;
struct Stage;

// Values that go wherever some others do: tangents beside reals, or shadows beside pointers.
class Companions {
public:
  virtual bool needsOne(const Value* value) const = 0;
  // Zero or null if it has none.
  virtual Value* of(Value* value) = 0;
  virtual void define(const Value* value, Value* companion) = 0;
  virtual void addWithin(Block* block) = 0;

protected:
  ~Companions() = default;
};

// What both modes have.
class Derivatives {
public:
  Builder& b;
  Diagnostics& diagnostics;

  // Whether a real depends on a differentiable parameter.
  virtual bool isActive(const Value* real) const = 0;
  virtual bool pointsToActive(const Value* pointer) const = 0;
  // Where the derivatives of that memory are. Null if it holds only data.
  virtual Value* shadowOf(const Value* pointer) const = 0;
  // Whether the shadow may be null at run time, which stands for data.
  virtual bool mayPointToData(const Value* pointer) const = 0;
  // Appends what `write` appends, for when the shadow is not null.
  void ifShadowed(const Value* pointer, llvm::function_ref<void()> write);

  // `d` times a partial derivative. It is zero where either is, even if the other is infinite or NaN.
  virtual Value* times(Value* d, Value* partial) = 0;
  // `term` is `d` times the partial by an operand of `op`. Gives it, or NaN where AD/Limits.h says so.
  virtual Value* checkLimit(Value* term, Value* d, const Op& op, unsigned position, Value* partial = nullptr) = 0;
  // The cotangent of a limit's last operand.
  virtual Value* transposeLimit(Value* d, const Limit& limit) = 0;

protected:
  Derivatives(Builder& b, Diagnostics& diagnostics) : b(b), diagnostics(diagnostics) {}
  ~Derivatives() = default;
};

class Tangents : public Derivatives, public Companions {
public:
  virtual bool isNonZero(const Value* real) const = 0;
  // Where the entry point puts the tangent of its result.
  virtual Value* resultPlace() const = 0;

protected:
  using Derivatives::Derivatives;
  ~Tangents() = default;
};

struct StagePlan {
  enum Kind : std::uint8_t {
    Passive,   // nothing in it has a derivative
    Fuse,      // run each element's adjoint at once, with seed 1, and scale the total later
    Recompute, // run each element again once its cotangent is known
    Save,      // keep each chunk's tape on its rank
  };

  Kind kind = Passive;
  std::vector<std::int64_t> sites; // of the replicated shadows that it adds to
  // A fused stage runs again with another seed if its totals overflow, or are all below this power of two.
  // Zero if the body has effects, so that it must run only once.
  int lowestExponent = 0;
  bool givesResult = false; // it fills the entry point's result, and reads no other shards that have derivatives
  bool joinsSeeds = false;  // each rank has only its own share of the cotangents of its sums
};

// The cotangents of values are values, and those of memory are in its shadow. A rule may use any value of the forward
// sweep: what is needed is saved afterwards.
class Adjoints : public Derivatives {
public:
  using Cotangents = llvm::MapVector<Value*, Value*>;

  // Null if it is zero.
  virtual Value* of(Value* primal) const = 0;
  virtual void add(Value* primal, Value* cotangent) = 0;
  virtual void replace(Value* primal, Value* cotangent) = 0;
  // Whether the shadow of these bytes holds a cotangent at one time and a pointer at another, as a union's may.
  virtual bool holdsRealsAndPointers(const Value* pointer, Type type) const = 0;
  // Where to add the cotangent of what `reader` read: the shadow, or in a body the thread's copy of it.
  virtual Value* targetFor(const Op& reader, Value* pointer, Type type) = 0;
  // The matrix as `reader` leaves it, which is a copy if it is overwritten later.
  virtual MatrixRef saved(Op& reader, const MatrixRef& matrix) = 0;

  // Appends to `reverse` the adjoint of `forward`, given a cotangent or null for each value that it yields.
  // Returns `sums`, with the cotangents of its arguments and of the outer values that it uses added.
  virtual Cotangents reverseBlock(Block* forward, Block* reverse, llvm::ArrayRef<Value*> seeds,
                                  Cotangents sums = {}) = 0;
  // Null if nothing in the function has a derivative.
  virtual Function* reverseOf(const Function* function) const = 0;
  virtual const StagePlan& planFor(const Stage& stage) const = 0;
  // If the loop is checkpointed, starts its replay, and returns what finishes that given the loop's ordinary adjoint.
  virtual std::function<void(For*)> beginReplay(Loop& loop, Value* count) = 0;

protected:
  using Derivatives::Derivatives;
  ~Adjoints() = default;
};

// An op that has no derivative by its nature, as a comparison or an address has none.
struct PassiveOp : Op {
  void declareEffects(Effects& /*e*/) const override {}
  void forward(Tangents& /*t*/) override {}
  void reverse(Adjoints& /*d*/) final {}
  bool isPassive() const final { return true; }
};

// An op that only differentiation or a target makes, and that has no rules yet. A derivative that reaches it is an
// error.
struct GeneratedOp : Op {
  void declareEffects(Effects& /*e*/) const override {}
  void forward(Tangents& t) final { refuse(t); }
  void reverse(Adjoints& d) final { refuse(d); }

private:
  void refuse(Derivatives& derivatives) const;
};

// A pure op on numbers. Its partial derivatives give both rules.
struct ElementwiseOp : Op {
  void declareEffects(Effects& /*e*/) const override {}
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) final;
  // `d` times the partial derivative by an operand, or null if that is always zero.
  virtual Value* timesPartial(Derivatives& rules, Value* d, unsigned position) const = 0;
};

// "d_x" for "x".
llvm::StringRef cotangentName(Module& module, const Value* primal);

} // namespace sgc
