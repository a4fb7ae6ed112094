#include "Ops/Builder.h"

#include <llvm/ADT/STLExtras.h>

#include <numbers>

namespace sgc {

DEFINE_OP(Math, "math");

namespace {

// An expression of Math.def, which builds its ops only when it is asked for.
class Formula {
public:
  using Build = std::function<Value*(Builder&, Type)>;

  Formula() = default;
  explicit Formula(Build build) : build(std::move(build)) {}
  explicit Formula(Value* value) : build([=](Builder&, Type) { return value; }) {}
  Formula(double number) : build([=](Builder& b, Type type) { return b.real(type, number); }) {}

  Value* operator()(Builder& b, Type type) const { return build ? build(b, type) : nullptr; }

private:
  Build build;
};

template <class T> Formula combine(const Formula& x, const Formula& y) {
  return Formula([=](Builder& b, Type type) {
    Value* left = x(b, type);
    return b.binary<T>(left, y(b, type));
  });
}

Formula operator+(const Formula& x, const Formula& y) { return combine<Add>(x, y); }
Formula operator-(const Formula& x, const Formula& y) { return combine<Sub>(x, y); }
Formula operator*(const Formula& x, const Formula& y) { return combine<Mul>(x, y); }
Formula operator/(const Formula& x, const Formula& y) { return combine<Div>(x, y); }
Formula operator<(const Formula& x, const Formula& y) { return combine<Lt>(x, y); }
Formula operator||(const Formula& x, const Formula& y) { return combine<Or>(x, y); }
Formula orZero(const Formula& x, const Formula& y) { return combine<MulOrZero>(x, y); }
Formula isZero(const Formula& x) { return combine<Eq>(x, 0); }
Formula isNan(const Formula& x) { return combine<Ne>(x, x); }
Formula operator-(const Formula& x) { return x * -1.0; }

Formula when(const Formula& condition, const Formula& x, const Formula& y) {
  return Formula([=](Builder& b, Type type) {
    const std::array<Value*, 3> operands{condition(b, type), x(b, type), y(b, type)};
    return b.select(operands[0], operands[1], operands[2]);
  });
}

// It uses what `computed` holds already, such as the cosine beside a sine.
auto mathFunction(MathFunction name, const Block* computed) {
  return [=](const auto&... arguments) {
    return Formula([=](Builder& b, Type type) {
      const Values operands{Formula(arguments)(b, type)...};
      for (const Op* op : computed->ops)
        if (op->is<Math>() && op->as<Math>()->function == name && op->operands == operands) return op->result();
      return b.math(name, operands);
    });
  };
}

// Computed beside `op` itself, so that the reverse sweep saves one value and not both arguments.
Formula beside(const Op* op, const Formula& formula) {
  return Formula([=](Builder& b, Type type) {
    Block made;
    Builder there(b.module, &made, op->location);
    Value* value = formula(there, type);
    op->parent->take(std::next(llvm::find(op->parent->ops, op)), made);
    return value;
  });
}

// One for each argument.
std::vector<Formula> partialsOf(const Math* op) {
#define NAMED(name) name = mathFunction(MathFunction::name, op->parent)
  const auto NAMED(exp), NAMED(log), NAMED(sqrt), NAMED(sin), NAMED(cos), NAMED(sinh), NAMED(cosh), NAMED(pow),
      NAMED(hypot), NAMED(round), NAMED(copysign), NAMED(digamma), NAMED(polygamma), NAMED(scalb);
#undef NAMED
  const auto tanh_slope = [&](const Formula& x, const Formula& y) {
    return beside(op, mathFunction(MathFunction::tanh_slope, op->parent)(x, y));
  };
  constexpr double ln2 = std::numbers::ln2, ln10 = std::numbers::ln10, twoOverRootPi = 2 * std::numbers::inv_sqrtpi;
  const Formula x(op->operands[0]), y(op->operands[op->operands.size() > 1 ? 1 : 0]), r(op->result()), none;
  switch (op->function) {
#define MATH(name, shape, ...)                                                                                         \
  case MathFunction::name: return {__VA_ARGS__};
#include "Ops/Math.def"
  }
  llvm_unreachable("every function has a row");
}

} // namespace

MathShape Math::shape() const {
  static constexpr MathShape shapes[] = {
#define MATH(name, shape, ...) MathShape::shape,
#include "Ops/Math.def"
  };
  // A power of one or more is no root.
  const bool isWhole = function == MathFunction::pow && operands[1]->real() >= 1.0;
  return isWhole ? MathShape::Smooth : shapes[static_cast<int>(function)];
}

Value* Math::timesPartial(Derivatives& rules, Value* d, unsigned position) const {
  Value* partial = partialsOf(this)[position](rules.b, result()->type);
  return partial ? rules.checkLimit(rules.times(d, partial), d, *this, position, partial) : nullptr;
}

bool Math::isWellFormed() const {
#define ARITY(first, second, third, count, ...) count
  static constexpr std::size_t arities[] = {
#define MATH(name, shape, ...) ARITY(__VA_ARGS__, 3, 2, 1, 0),
#include "Ops/Math.def"
  };
#undef ARITY
  return Op::isWellFormed() && operands.size() == arities[static_cast<int>(function)];
}

Value* Math::fold(Builder& b) const {
  if (function != MathFunction::pow) return nullptr;
  if (operands[1]->real() == 1.0) return operands[0];
  return operands[1]->real() == 2.0 ? b.mul(operands[0], operands[0]) : nullptr;
}

} // namespace sgc
