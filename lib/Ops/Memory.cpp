// Shadows mirror their objects, so these rules need no care about aliasing.
#include "Ops/Builder.h"
#include "Ops/Stage.h"
#include "Ops/Tape.h"

namespace sgc {

DEFINE_OP(Allocate, "allocate");
DEFINE_OP(Delete, "delete");
DEFINE_OP(Load, "load");
DEFINE_OP(Store, "store");
DEFINE_OP(Accumulate, "accumulate");

Value* Allocate::countOrOne(Builder& b) const { return count() ? count() : b.size(1); }

Allocate* allocatedIn(Region region, const Value* pointer) {
  Allocate* op = pointer->definedBy<Allocate>();
  return op && op->region == region ? op : nullptr;
}

Allocate* localAt(const Value* pointer) {
  Allocate* op = pointer->definedBy<Allocate>();
  return op && !op->count() ? op : nullptr;
}

bool endsWithBlock(const Op* op) { return op && op->is<Allocate>() && op->as<Allocate>()->region == Region::block; }

bool isOnHeap(const Op* op) { return op && op->is<Allocate>() && op->as<Allocate>()->isOnHeap(); }

bool isNullable(const Op* op) {
  if (const AddressOp* address = op->as<AddressOp>()) return address->nullable;
  return op->is<ScalarAccess>() && op->as<ScalarAccess>()->nullable;
}

void Load::forward(Tangents& t) {
  if (!type().isReal() || !t.pointsToActive(address())) return;
  Load* tangent = t.b.create<Load>(operands, type(), t.mayPointToData(address()));
  tangent->untyped = untyped;
  tangent->address() = t.shadowOf(address());
  t.define(result(), tangent->result());
}

// x = *p  becomes  *dp += dx.
void Load::reverse(Adjoints& d) {
  Value* cotangent = d.of(result());
  if (!cotangent) return;
  Op* addition =
      d.b.create<Accumulate>({d.targetFor(*this, address(), type()), cotangent}, {}, d.mayPointToData(address()));
  if (mask()) addition->operands.push_back(mask());
}

void ScalarWrite::forward(Tangents& t) {
  if (!type().isReal() || !t.pointsToActive(address()) || (is<Accumulate>() && !t.isNonZero(value()))) return;
  ScalarWrite* tangent = t.b.createLike(this, operands);
  tangent->address() = t.shadowOf(address());
  tangent->value() = t.of(value());
  tangent->nullable = t.mayPointToData(address());
}

// *p += x  becomes  dx += *dp.  *p = x  also sets *dp to zero, since nothing later saw the old value.
void ScalarWrite::reverse(Adjoints& d) {

  // Where a pointer took the place of a real, its shadow must make way for the real's cotangent again.
  if (Value* stored = type().isPointer() && d.holdsRealsAndPointers(address(), type()) ? d.shadowOf(value()) : nullptr)
    d.b.onlyIf(d.b.ne(stored, d.b.zero(Scalar::Ptr)), [&] {
      d.b.create<Store>({d.shadowOf(address()), d.b.zero(Scalar::Ptr)}, {}, d.mayPointToData(address()), false, true);
    });
  if (!type().isReal() || !d.pointsToActive(address())) return;
  Value* shadow = d.shadowOf(address());
  Value* cotangent = d.b.create<Load>(shadow, type(), d.mayPointToData(address()))->result();
  if (is<Store>()) d.b.store(shadow, d.b.zero(type()))->nullable = d.mayPointToData(address());
  const Stage* stage = enclosingStage(parent);
  const bool entersBody = stage && !isInside(rootOf(address()), stage);
  d.add(value(), entersBody ? d.b.compute<Seed>(cotangent, type()) : cotangent);
}

} // namespace sgc
