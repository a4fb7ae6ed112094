#include "Ops/Rules.h"

#include "Ops/Builder.h"

namespace sgc {

void Derivatives::ifShadowed(const Value* pointer, llvm::function_ref<void()> write) {
  if (!mayPointToData(pointer)) return write();
  b.onlyIf(b.ne(shadowOf(pointer), b.zero(Scalar::Ptr)), write);
}

void GeneratedOp::refuse(Derivatives& derivatives) const {
  const auto hasDerivative = [&](const Value* x) { return derivatives.isActive(x) || derivatives.shadowOf(x); };
  if (llvm::any_of(operands, hasDerivative))
    derivatives.diagnostics.error(location, "the op '" + info().name.str() + "' has no derivative rule");
}

void ElementwiseOp::forward(Tangents& t) {
  if (!t.isActive(result())) return;
  Value* sum = nullptr;
  for (const auto [position, operand] : llvm::enumerate(operands))
    if (Value* term = t.isNonZero(operand) ? timesPartial(t, t.of(operand), position) : nullptr)
      sum = sum ? t.b.add(sum, term) : t.b.cast(term, result()->type.scalar);
  if (sum) t.define(result(), sum);
}

void ElementwiseOp::reverse(Adjoints& d) {
  Value* cotangent = d.of(result());
  for (const auto [position, operand] : llvm::enumerate(operands))
    if (cotangent && d.isActive(operand)) d.add(operand, timesPartial(d, cotangent, position));
}

llvm::StringRef cotangentName(Module& module, const Value* primal) {
  return primal->name.empty() ? "" : module.keep("d_" + primal->name.str());
}

} // namespace sgc
