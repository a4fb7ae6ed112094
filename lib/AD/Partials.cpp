#include "AD/Partials.h"

#include <llvm/ADT/STLExtras.h>

#include <numbers>

namespace sgc {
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

template <Kind kind> Formula combine(const Formula& x, const Formula& y) {
  return Formula([=](Builder& b, Type type) {
    Value* left = x(b, type);
    return b.binary(kind, left, y(b, type));
  });
}

Formula operator+(const Formula& x, const Formula& y) { return combine<Kind::Add>(x, y); }
Formula operator-(const Formula& x, const Formula& y) { return combine<Kind::Sub>(x, y); }
Formula operator*(const Formula& x, const Formula& y) { return combine<Kind::Mul>(x, y); }
Formula operator/(const Formula& x, const Formula& y) { return combine<Kind::Div>(x, y); }
Formula operator<(const Formula& x, const Formula& y) { return combine<Kind::Lt>(x, y); }
Formula operator||(const Formula& x, const Formula& y) { return combine<Kind::Or>(x, y); }
Formula orZero(const Formula& x, const Formula& y) { return combine<Kind::MulOrZero>(x, y); }
Formula isZero(const Formula& x) { return combine<Kind::Eq>(x, 0); }
Formula isNan(const Formula& x) { return combine<Kind::Ne>(x, x); }
Formula operator-(const Formula& x) { return x * -1.0; }

Formula when(const Formula& condition, const Formula& x, const Formula& y) {
  return Formula([=](Builder& b, Type type) {
    const std::array<Value*, 3> operands{condition(b, type), x(b, type), y(b, type)};
    return b.select(operands[0], operands[1], operands[2]);
  });
}

auto mathFunction(llvm::StringRef name, const Block* computed) {
  return [=](const auto&... arguments) {
    return Formula([=](Builder& b, Type type) {
      const Values operands{Formula(arguments)(b, type)...};
      for (const Op* op : computed->ops)
        if (op->is(Kind::Math) && op->text == name && op->operands == operands) return op->result();
      return b.math(name, operands);
    });
  };
}

// Computed beside `op` itself, so that the reverse pass saves one value and not both arguments.
Formula beside(const Op* op, const Formula& formula) {
  return Formula([=](Builder& b, Type type) {
    Block made;
    Builder there(b.module, &made, op->location);
    Value* value = formula(there, type);
    for (Op* each : made.ops) each->parent = op->parent;
    op->parent->ops.insert(std::next(llvm::find(op->parent->ops, op)), made.ops.begin(), made.ops.end());
    return value;
  });
}

Formula mathPartial(const Op* op, unsigned position, const Block* computed) {
  const auto named = [&](llvm::StringRef name) { return mathFunction(name, computed); };
  const auto exp = named("exp"), log = named("log"), sqrt = named("sqrt"), sin = named("sin"), cos = named("cos"),
             sinh = named("sinh"), cosh = named("cosh"), pow = named("pow"), hypot = named("hypot"),
             round = named("round"), copysign = named("copysign"), digamma = named("digamma"),
             trigamma = named("trigamma"), scalb = named("scalb");
  const auto tanh_slope = [&](const Formula& x, const Formula& y) { return beside(op, named("tanh_slope")(x, y)); };
  constexpr double ln2 = std::numbers::ln2, ln10 = std::numbers::ln10, twoOverRootPi = 2 * std::numbers::inv_sqrtpi;
  const Formula x(op->operands[0]), y(op->operands[op->operands.size() > 1 ? 1 : 0]), r(op->result()), none;
#define MATH(name, ...)                                                                                                \
  if (op->text == #name) return std::vector<Formula>{__VA_ARGS__}[position];
#include "IR/Math.def"
  llvm_unreachable("a function that is not in Math.def");
}

Value* reciprocal(Builder& b, Value* x, const Block* computed) {
  Value* one = b.real(x->type, 1);
  for (const Op* op : computed->ops)
    if (op->is(Kind::Div) && op->operands[0] == one && op->operands[1] == x) return op->result();
  return b.div(one, x);
}

} // namespace

Value* timesPartial(Builder& b, Value* d, const Op* op, unsigned position, const Block* computed,
                    const Limits& limits) {
  const auto times = [&](Value* partial) {
    return partial ? limits.correct(b, limits.product(b, d, partial), d, op, position, partial) : nullptr;
  };
  const Type type = op->result()->type;
  switch (op->kind) {
  case Kind::Add:
  case Kind::Varying: return d;
  case Kind::Sub: return position == 0 ? d : b.neg(d);
  case Kind::Neg: return b.neg(d);
  case Kind::Cast: return limits.correct(b, d, d, op, position);
  case Kind::Limit: return position == 0 ? d : limits.transpose(b, d, op);
  case Kind::Mul:
  case Kind::MulOrZero: return times(op->operands[1 - position]);
  case Kind::Div: {
    Value* scaled = limits.product(b, d, reciprocal(b, op->operands[1], computed));
    if (position == 0) return scaled;
    return limits.correct(b, b.neg(limits.product(b, scaled, op->result())), d, op, position);
  }
  case Kind::Select:
    return position == 1 ? b.select(op->operands[0], d, b.zero(type)) : b.select(op->operands[0], b.zero(type), d);
  case Kind::Math: return times(mathPartial(op, position, computed)(b, type));
  default: return nullptr;
  }
}

} // namespace sgc
