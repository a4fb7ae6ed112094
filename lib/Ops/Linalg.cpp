#include "Ops/Linalg.h"

#include "Ops/Builder.h"

namespace sgc {

DEFINE_OP(Contract, "contract");

namespace {

// How many different entries an index reaches.
Value* extentAlong(Builder& b, Value* count, const Value* step) { return step->integer() == 0 ? b.size(1) : count; }

Contract::Role otherFactor(Contract::Role role) { return role == Contract::Left ? Contract::Right : Contract::Left; }

} // namespace

Contract* Contract::create(Builder& b, const MatrixRef& target, const MatrixRef& left, const MatrixRef& right) {
  Contract* op = b.create<Contract>({target.rows, target.columns}, {}, target.type.size());
  for (const MatrixRef& x : {target, left, right}) op->operands.append({x.pointer, x.rowStep, x.columnStep});
  return op;
}

MatrixRef Contract::matrix(Role role) const {
  const auto x = llvm::ArrayRef(operands).drop_front(2 + 3 * role);
  return {x[0], x[1], x[2], rows(), columns(), realOfSize(size)};
}

void Contract::setMatrix(Role role, const MatrixRef& x) {
  std::ranges::copy(std::array{x.pointer, x.rowStep, x.columnStep}, operands.begin() + 2 + 3 * role);
}

// c += a * b  gives  dc += da * b + db * a.
void Contract::forward(Tangents& t) {
  const auto tangentOf = [&](Role role) { return movedTo(t.shadowOf(matrix(role).pointer), matrix(role)); };
  for (const Role role : factors)
    if (t.pointsToActive(matrix(role).pointer))
      t.ifShadowed(matrix(role).pointer,
                   [&] { create(t.b, tangentOf(Target), tangentOf(role), matrix(otherFactor(role)))->orZero = true; });
}

// c += a * b  becomes  da += dc * b  and  db += dc * a, each with the steps of its primal.
void Contract::reverse(Adjoints& d) {
  for (const Role role : factors) {
    const MatrixRef factor = matrix(role);
    if (!d.pointsToActive(factor.pointer)) continue;
    const MatrixRef other = d.saved(*this, matrix(otherFactor(role)));
    d.ifShadowed(factor.pointer, [&] {
      const MatrixRef into = movedTo(d.targetFor(*this, factor.pointer, factor.type), factor);
      create(d.b, into, movedTo(d.shadowOf(targetData()), matrix(Target)), other)->orZero = true;
    });
  }
}

void Contract::writeAsLoops(Builder& b) const {
  const MatrixRef target = matrix(Target);
  b.forEach(b.select(b.isPositive(columns()), rows(), b.size(0)), [&](Value* i) {
    For* inner = b.createFor(columns());
    const bool sums = target.columnStep->integer() == 0;
    if (sums) inner->addCarried(b.module, b.zero(target.type));
    b.within(inner->body(), [&] {
      Value* left = b.load(entryAt(b, matrix(Left), i, inner->index()), target.type);
      Value* right = b.load(entryAt(b, matrix(Right), i, inner->index()), target.type);
      Value* product = orZero ? b.binary<MulOrZero>(left, right) : b.mul(left, right);
      if (sums) inner->next(0) = b.add(inner->carried(0), product);
      else b.accumulate(entryAt(b, target, i, inner->index()), product);
    });
    if (sums) b.accumulate(entryAt(b, target, i, b.size(0)), inner->result());
  });
}

Value* entryAt(Builder& b, const MatrixRef& x, Value* i, Value* j) {
  Value* row = b.mul(b.cast(i, Scalar::I64), x.rowStep);
  return b.index(x.pointer, b.add(row, b.mul(b.cast(j, Scalar::I64), x.columnStep)), x.type.size());
}

std::pair<Value*, Value*> spanOf(Builder& b, const MatrixRef& x) {
  Value *zero = b.zero(Scalar::I64), *first = zero, *count = b.integer(Scalar::I64, 1);
  for (const auto& [length, step] : {std::pair(x.rows, x.rowStep), {x.columns, x.columnStep}}) {
    Value* last = b.select(b.isPositive(length), b.sub(length, b.size(1)), b.size(0));
    Value* reach = b.mul(b.cast(last, Scalar::I64), step);
    Value* goesDown = b.lt(reach, zero);
    first = b.add(first, b.select(goesDown, reach, zero));
    count = b.add(count, b.select(goesDown, b.neg(reach), reach));
  }
  return {first, count};
}

MatrixRef allocateLike(Builder& b, const MatrixRef& x, Region region) {
  Value *rows = extentAlong(b, x.rows, x.rowStep), *columns = extentAlong(b, x.columns, x.columnStep);
  MatrixRef copy = movedTo(b.allocate(region, b.mul(rows, columns), x.type.size())->result(), x);
  copy.rowStep = b.cast(x.rowStep->integer() == 0 ? b.size(0) : columns, Scalar::I64);
  copy.columnStep = b.integer(Scalar::I64, x.columnStep->integer() == 0 ? 0 : 1);
  return copy;
}

void transferEntries(Builder& b, const MatrixRef& from, const MatrixRef& to, Access::Mode mode) {
  Value* runs = b.both(b.isPositive(from.rows), b.isPositive(from.columns));
  b.forEach(b.select(runs, extentAlong(b, from.rows, from.rowStep), b.size(0)), [&](Value* i) {
    b.forEach(extentAlong(b, from.columns, from.columnStep), [&](Value* j) {
      Value* entry = b.load(entryAt(b, from, i, j), from.type);
      if (mode == Access::Add) b.accumulate(entryAt(b, to, i, j), entry);
      else b.store(entryAt(b, to, i, j), entry);
    });
  });
}

} // namespace sgc
