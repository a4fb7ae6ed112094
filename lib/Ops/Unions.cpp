#include "Ops/Unions.h"

#include "Ops/Builder.h"
#include "Ops/External.h"

#include <limits>

namespace sgc {

DEFINE_OP(TaggedUnion, "tagged_union");
DEFINE_OP(Drop, "drop");
DEFINE_OP(UnionWord, "union_word");

namespace {

// False for a mark, and for the shadow of a pointer that was in the word before.
Value* isNonZeroDerivative(Builder& b, Value* derivative) {
  return b.lt(b.real(Scalar::F64, 0x1p-1000), b.math(MathFunction::fabs, b.cast(derivative, Scalar::F64)));
}

Value* markOfBits(Builder& b, Type type) {
  return b.cast(callRuntime(b, RuntimeFunction::mark_of_bits)->result(), type.scalar);
}

Value* isMarkOfBits(Builder& b, Value* derivative) {
  return callRuntime(b, RuntimeFunction::is_mark_of_bits, b.cast(derivative, Scalar::F64))->result();
}

void failIf(Builder& b, Value* condition, llvm::StringRef message) {
  b.within(b.createIf(condition)->body(), [&] { b.create<Fail>({}, {}, message); });
}

Value* markUnlessZero(Builder& b, Value* derivative) {
  return b.select(isNonZeroDerivative(b, derivative), markOfBits(b, derivative->type), b.zero(derivative->type));
}

} // namespace

void Drop::forward(Tangents& t) {
  if (t.isNonZero(input())) failIf(t.b, isNonZeroDerivative(t.b, t.of(input())), message);
}

void Drop::reverse(Adjoints& d) {
  if (!d.isActive(input())) return;
  // Only a union looks for the mark, whose call would keep a body out of tiles.
  const Type type = input()->type;
  d.add(input(), message == UnionWord::message ? markOfBits(d.b, type)
                                               : d.b.real(type, std::numeric_limits<double>::quiet_NaN()));
}

void UnionWord::forward(Tangents& t) {
  if (t.isNonZero(input())) t.define(result(), isOverwritten ? markUnlessZero(t.b, t.of(input())) : t.of(input()));
}

void UnionWord::reverse(Adjoints& d) {
  Value* cotangent = d.of(result());
  if (!cotangent) return;
  if (!isOverwritten) failIf(d.b, isMarkOfBits(d.b, cotangent), message);
  d.add(input(), isOverwritten ? markUnlessZero(d.b, cotangent) : cotangent);
}

} // namespace sgc
