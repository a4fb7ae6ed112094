#include "Transforms/ContractLoops.h"

namespace sgc {
namespace {

// How many different entries an index reaches.
Value* extentAlong(Builder& b, Value* count, const Value* step) { return step->integer() == 0 ? b.size(1) : count; }

} // namespace

Strided Strided::of(const Op* contract, unsigned position) {
  return {contract->operands[position], contract->operands[position + 1], contract->operands[position + 2]};
}

void Strided::assignTo(Op* contract, unsigned position) const {
  std::ranges::copy(std::array{pointer, rowStep, columnStep}, contract->operands.begin() + position);
}

Value* Strided::at(Builder& b, const Op* contract, Value* i, Value* j) const {
  Value* row = b.mul(b.cast(i, Scalar::I64), rowStep);
  return b.index(pointer, b.add(row, b.mul(b.cast(j, Scalar::I64), columnStep)), contract->imm);
}

void expandContract(Builder& b, const Op* contract) {
  const Type type = realOfSize(contract->imm);
  const Strided target = Strided::of(contract, ContractTarget);
  Value* columns = contract->operands[1];
  b.within(b.createFor(b.select(b.isPositive(columns), contract->operands[0], b.size(0)))->body(), [&] {
    Value* i = b.block->arguments[0];
    Op* inner = b.createFor(columns);
    const bool sums = target.columnStep->integer() == 0;
    if (sums) b.module.addCarried(inner, b.zero(type));
    b.within(inner->body(), [&] {
      Value* j = b.block->arguments[0];
      Value* left = b.load(Strided::of(contract, ContractLeft).at(b, contract, i, j), type);
      Value* right = b.load(Strided::of(contract, ContractRight).at(b, contract, i, j), type);
      Value* product = b.binary(contract->has(Flag::Guarded) ? Kind::MulOrZero : Kind::Mul, left, right);
      if (sums) inner->next(0) = b.add(inner->carried(0), product);
      else b.create(Kind::Accumulate, {target.at(b, contract, i, j), product});
    });
    if (sums) b.create(Kind::Accumulate, {target.at(b, contract, i, b.size(0)), inner->result()});
  });
}

Strided allocateLike(Builder& b, const Op* contract, const Strided& x, Kind allocation) {
  Value *rows = extentAlong(b, contract->operands[0], x.rowStep),
        *columns = extentAlong(b, contract->operands[1], x.columnStep);
  Value* memory = b.create(allocation, b.mul(rows, columns), Type(Scalar::Ptr), contract->imm)->result();
  return {memory, b.cast(x.rowStep->integer() == 0 ? b.size(0) : columns, Scalar::I64),
          b.integer(Scalar::I64, x.columnStep->integer() == 0 ? 0 : 1)};
}

void transferEntries(Builder& b, const Op* contract, const Strided& from, const Strided& to, Kind write) {
  Value *m = contract->operands[0], *n = contract->operands[1];
  Value* runs = b.binary(Kind::And, b.isPositive(m), b.isPositive(n));
  b.within(b.createFor(b.select(runs, extentAlong(b, m, from.rowStep), b.size(0)))->body(), [&] {
    Value* i = b.block->arguments[0];
    b.within(b.createFor(extentAlong(b, n, from.columnStep))->body(), [&] {
      Value* j = b.block->arguments[0];
      Value* entry = b.load(from.at(b, contract, i, j), realOfSize(contract->imm));
      b.create(write, {to.at(b, contract, i, j), entry});
    });
  });
}

} // namespace sgc
