#include "Target/Simd/UnguardedVectors.h"

#include "IR/Clone.h"
#include "Transforms/Loops/LoopNest.h"

#include <llvm/ADT/SetVector.h>

#include <limits>

namespace sgc {
namespace {

constexpr std::ptrdiff_t fewestGuards = 6;

// Whether an operand that is not finite makes the result so too, or else plays no part in it.
bool passesOn(const Op* op, unsigned position) {
  if (op->is<Div>()) return position == 0;
  return op->is<Add, Sub, Product, Neg, Select>() || (op->is<Cast>() && op->result()->type.isReal());
}

class VectorWriter {
public:
  VectorWriter(Builder& b, const For* loop) : b(b), loop(loop), firstIteration(b.module) {
    firstIteration.map(loop->index(), b.size(0));
  }

  Values write(llvm::ArrayRef<Value*> sums) {
    Values nextSums;
    for (const auto [k, sum] : llvm::enumerate(sums)) {
      vectors[loop->carried(k)] = sum;
      nextSums.push_back(wide(loop->next(k)));
      if (unguarded.contains(loop->next(k))) checked.insert(nextSums.back());
    }
    llvm::SmallVector<std::pair<Value*, Value*>> stores;
    walkEach<Store>(loop->body(), [&](const Store* op) {
      stores.emplace_back(scalar(op->address()), wide(op->value()));
      if (unguarded.contains(op->value())) checked.insert(wide(op->value()));
    });
    Value* sum = sumOf((products.size() < checked.size() ? products : checked).getArrayRef());
    Value* isFinite = b.lt(b.math(MathFunction::fabs, sum), b.real(reals, std::numeric_limits<double>::infinity()));
    Value* lanes = b.either(meetsLimit, b.invert(isFinite));
    Value* succeeds =
        b.invert(lanes->isConstant() ? b.boolean(lanes->bits != 0) : b.compute<AnyLane>(lanes, Scalar::Bool));
    If* commit = b.createIf(succeeds);
    b.within(commit->body(), [&] {
      for (const auto& [address, value] : stores) b.create<StoreVector>({address, value});
    });
    commit->body()->yields = nextSums;
    commit->blocks[1]->yields.assign(sums.begin(), sums.end());
    Values results{succeeds};
    for (const Value* sum : sums) results.push_back(b.module.addResult(commit, sum->type, sum->name));
    return results;
  }

private:
  static constexpr Type reals{Scalar::F64, true};

  Value* sumOf(llvm::ArrayRef<Value*> terms) {
    if (terms.size() < 2) return terms.empty() ? b.zero(reals) : b.cast(terms[0], Scalar::F64);
    Value* first = sumOf(terms.take_front(terms.size() / 2));
    return b.add(first, sumOf(terms.drop_front(terms.size() / 2)));
  }

  Value* scalar(Value* value) {
    if (!isInside(value, loop) || firstIteration[value] != value) return firstIteration[value];
    for (Value* operand : value->op->operands) scalar(operand);
    return firstIteration.clone(value->op, b.block)->result();
  }

  Value* splat(Value* value) { return b.compute<Splat>(value, {value->type.scalar, true}); }

  Value* wide(Value* value) {
    if (Value* known = vectors.lookup(value)) return known;
    Value* vector = compute(value);
    vector->nameIfUnnamed(value->name);
    return vectors[value] = vector;
  }

  Value* compute(Value* value) {
    if (value == loop->index()) return b.compute<LaneNumbers>(b.zero(reals), {Scalar::U64, true});
    // A tile nearby has more lanes, so the two must share no splat.
    if (!isInside(value, loop))
      return splat(
          value->isConstant() || value->definedBy<OwnCopy>() ? value : b.create<OwnCopy>(value, value->type)->result());
    const Op* op = value->op;
    if (const Load* load = op->as<Load>()) {
      if (!dependsOnIndex(load->address(), loop)) return splat(scalar(value));
      const Scalar stored = value->type.isBool() ? Scalar::U8 : value->type.scalar; // a mask is wider
      return b.cast(b.create<LoadVector>(scalar(load->address()), Type(stored, true))->result(), value->type.scalar);
    }
    Value* first = wide(op->operands[0]);
    // Most limits apply only to a product that is not finite. One that leaves a trace needs a test of its own.
    if (const Limit* limit = op->as<Limit>();
        limit && (limit->rule == LimitRule::LeaveTrace || !unguarded.contains(op->operands[0]))) {
      Value* applies = wide(limit->condition());
      meetsLimit = b.either(meetsLimit, applies);
    }
    if (op->is<Limit, StopGradient, Varying>()) {
      if (unguarded.contains(op->operands[0])) unguarded.insert(value);
      return first;
    }
    return computeFromOperands(op);
  }

  Value* computeFromOperands(const Op* op) {
    Values operands;
    for (const auto [position, operand] : llvm::enumerate(op->operands)) {
      operands.push_back(wide(operand));
      if (!unguarded.contains(operand)) continue;
      if (passesOn(op, position)) unguarded.insert(op->result());
      else checked.insert(operands.back());
    }
    b.location = op->location;
    if (op->is<MulOrZero>()) {
      Value* product = b.mul(operands[0], operands[1]);
      unguarded.insert(op->result()), products.insert(product);
      return product;
    }
    Value* result = b.createLike(op, operands)->result();
    result->type.lanes = true;
    return result;
  }

  Builder& b;
  const For* loop;
  Cloner firstIteration;
  llvm::DenseMap<const Value*, Value*> vectors;
  llvm::DenseSet<const Value*> unguarded;    // what may differ from the loop's own value, if it is not finite
  llvm::SetVector<Value*> products, checked; // it is enough that all of either are finite
  Value* meetsLimit = b.zero({Scalar::Bool, true});
};

} // namespace

bool gainsFromUnguardedVectors(const For* loop) {
  const auto isPointer = [](const Value* value) { return value->type.isPointer(); };
  const auto lacksForm = [&](const Op* op) {
    if (const ScalarAccess* access = op->as<ScalarAccess>())
      return access->type().isPointer() || (op->is<ScalarWrite>() && access->type().isBool());
    if (op->operands.empty()) return true;
    return isPointer(op->result()) ? !op->is<AddressOp>() : llvm::any_of(op->operands, isPointer);
  };
  // Floats alone would fill half of each vector.
  const auto guardsDouble = [](const Op* op) { return op->is<MulOrZero>() && op->result()->type == Scalar::F64; };
  const std::ptrdiff_t fewest = loop->carriedCount() > 0 ? 1 : fewestGuards;
  return llvm::count_if(loop->body()->ops, guardsDouble) >= fewest && !anyOp(loop->body(), lacksForm);
}

Values replaceWithVector(Builder& b, const For* loop, llvm::ArrayRef<Value*> sums) {
  b.block->ops.pop_back();
  return VectorWriter(b, loop).write(sums);
}

} // namespace sgc
