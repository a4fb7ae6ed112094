#include "Ops/Unions.h"

#include "Ops/Builder.h"
#include "Ops/External.h"

namespace sgc {

DEFINE_OP(TaggedUnion, "tagged_union");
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

void failIf(Builder& b, Value* condition) {
  b.within(b.createIf(condition)->body(), [&] {
    b.create<Fail>({}, {},
                   "the bits of a real that has a derivative are reached through another member of this union; use "
                   "its real member, or assign the whole union");
  });
}

} // namespace

void UnionWord::forward(Tangents& t) {
  if (!t.isNonZero(input())) return;
  Builder& b = t.b;
  Value* tangent = t.of(input());
  switch (use) {
  case WordUse::Stored: return t.define(result(), tangent);
  case WordUse::ReadAsBits: return failIf(b, isNonZeroDerivative(b, tangent));
  case WordUse::PartlyOverwritten:
    return t.define(result(),
                    b.select(isNonZeroDerivative(b, tangent), markOfBits(b, tangent->type), b.zero(tangent->type)));
  }
}

void UnionWord::reverse(Adjoints& d) {
  if (!d.isActive(input())) return;
  Builder& b = d.b;
  const Type type = input()->type;
  if (use == WordUse::ReadAsBits) return d.add(input(), markOfBits(b, type));
  Value* cotangent = d.of(result());
  if (!cotangent) return;
  if (use == WordUse::PartlyOverwritten)
    return d.add(input(), b.select(isNonZeroDerivative(b, cotangent), markOfBits(b, type), b.zero(type)));
  failIf(b, isMarkOfBits(b, cotangent));
  d.add(input(), cotangent);
}

} // namespace sgc
