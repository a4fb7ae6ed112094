#include "Ops/Unions.h"

#include "Ops/Builder.h"
#include "Ops/Drop.h"
#include "Ops/External.h"

namespace sgc {

DEFINE_OP(TaggedUnion, "tagged_union");
DEFINE_OP(UnionWord, "union_word");

namespace {

Value* isMarkOfBits(Builder& b, Value* derivative) {
  return callRuntime(b, RuntimeFunction::is_mark_of_bits, b.cast(derivative, Scalar::F64))->result();
}

Value* markUnlessZero(Builder& b, Value* derivative) {
  return b.select(isNonZeroDerivative(b, derivative), markOfBits(b, derivative->type), b.zero(derivative->type));
}

} // namespace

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
