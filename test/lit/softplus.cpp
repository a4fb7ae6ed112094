// An op that only the tests link in. docs/contributing.md shows it.
#include "Ops/Ops.h"

namespace sgc {

// log(1 + exp(x)), whose slope is 1 / (1 + exp(-x)).
struct Softplus final : ElementwiseOp {
  DECLARE_OP;
  OPERAND(0, Real, x);

  Value* timesPartial(Derivatives& rules, Value* d, unsigned /*position*/) const override {
    Builder& b = rules.b;
    Value* one = b.real(x()->type, 1);
    return rules.times(d, b.div(one, b.add(one, b.math(MathFunction::exp, b.neg(x())))));
  }

  std::optional<Values> expand(Builder& b) const override {
    Value* small = b.math(MathFunction::exp, b.neg(b.math(MathFunction::fabs, x())));
    return Values{b.add(b.math(MathFunction::fmax, {x(), b.zero(x()->type)}), b.math(MathFunction::log1p, small))};
  }
};
DEFINE_OP(Softplus, "softplus");

} // namespace sgc
