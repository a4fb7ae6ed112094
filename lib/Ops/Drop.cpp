#include "Ops/Drop.h"

#include "Ops/Builder.h"
#include "Ops/External.h"

#include <limits>

namespace sgc {

DEFINE_OP(Drop, "drop");

Value* isNonZeroDerivative(Builder& b, Value* derivative) {
  return b.lt(b.real(Scalar::F64, 0x1p-1000), b.math(MathFunction::fabs, b.cast(derivative, Scalar::F64)));
}

Value* markOfBits(Builder& b, Type type) {
  return b.cast(callRuntime(b, RuntimeFunction::mark_of_bits)->result(), type.scalar);
}

void failIf(Builder& b, Value* condition, llvm::StringRef message) {
  b.onlyIf(condition, [&] { b.create<Fail>({}, {}, message); });
}

void Drop::forward(Tangents& t) {
  if (t.isNonZero(input())) failIf(t.b, isNonZeroDerivative(t.b, t.of(input())), message);
}

void Drop::reverse(Adjoints& d) {
  if (!d.isActive(input())) return;
  const Type type = input()->type;
  d.add(input(), leavesMark ? markOfBits(d.b, type) : d.b.real(type, std::numeric_limits<double>::quiet_NaN()));
}

} // namespace sgc
