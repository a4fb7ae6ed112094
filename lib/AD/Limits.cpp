#include "AD/Limits.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <limits>

namespace sgc {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool isMath(const Op* op, std::initializer_list<MathFunction> functions) {
  return op->is<Math>() && op->as<Math>()->isAnyOf(functions);
}

bool hasShape(const Op* op, MathShape shape) { return op->is<Math>() && op->as<Math>()->shape() == shape; }

enum class Sign : std::uint8_t { Unknown, NotNegative, Positive };

// As of x * x + 1e-8. Only a sum keeps a value positive, since anything else may underflow.
Sign signOf(const Value* x, int depth = 0) {
  constexpr int deepest = 8;
  if (const auto number = x->real())
    return *number > 0 ? Sign::Positive : *number == 0 ? Sign::NotNegative : Sign::Unknown;
  const Op* op = x->op;
  if (!op || depth == deepest) return Sign::Unknown;
  if (isMath(op, {MathFunction::exp, MathFunction::fabs}) || (op->is<Mul>() && op->operands[0] == op->operands[1]))
    return Sign::NotNegative;
  if (isMath(op, {MathFunction::sqrt})) return std::max(Sign::NotNegative, signOf(op->operands[0], depth + 1));
  if (!op->is<Add, Mul>()) return Sign::Unknown;
  const auto [least, most] = std::minmax({signOf(op->operands[0], depth + 1), signOf(op->operands[1], depth + 1)});
  return least == Sign::Unknown ? least : op->is<Add>() ? most : Sign::NotNegative;
}

bool isSingular(const Op* op, unsigned position) {
  if (op->is<Div>()) return position == 1 && signOf(op->operands[1]) != Sign::Positive;
  if (position != 0 || !(hasShape(op, MathShape::Root) || hasShape(op, MathShape::Pole))) return false;
  using enum MathFunction;
  return !isMath(op, {sqrt, cbrt, pow, log, log2, log10, log1p}) || signOf(op->operands[0]) != Sign::Positive;
}

// The values with a derivative that the results of some ops reach.
class Reach : public Flow {
public:
  Reach(const PointsTo& pointsTo, const Activity& activity, llvm::function_ref<bool(const Op*)> isSource)
      : Flow(pointsTo), activity(activity) {
    pointsTo.forEachOp([&](const Op* op) {
      for (const Value* result : op->results)
        if (activity.isActive(result) && isSource(op)) mark(result, op);
    });
    if (changed) solve();
  }

private:
  void visit(const Op* op) override {
    followTransfers(op);
    if (llvm::none_of(op->results, [&](const Value* x) { return x->type.isReal() && !activity.isActive(x); }))
      markOutputs(op, ofInputs(op));
  }

  const Activity& activity;
};

Value* equals(Builder& b, Value* x, double number) { return b.eq(x, b.real(x->type, number)); }
Value* isInfinite(Builder& b, Value* x) { return equals(b, b.math(MathFunction::fabs, x), infinity); }
Value* isAtMost(Builder& b, Value* x, double size) {
  return b.le(b.math(MathFunction::fabs, x), b.real(x->type, size));
}

} // namespace

Limits::Limits(const PointsTo& pointsTo, const Activity& activity, Mode mode) : mode(mode) {
  const auto isSource = [&](const Op* op) {
    const unsigned position = op->is<Div>() ? 1 : 0;
    return isSingular(op, position) && activity.isActive(op->operands[position]);
  };
  const Reach singular(pointsTo, activity, isSource);
  const Reach roots(pointsTo, activity, [&](const Op* op) { return hasShape(op, MathShape::Root) && isSource(op); });

  const auto flatAt = [&](const Op* op, unsigned position) -> std::optional<Flat> {
    const Value* x = op->operands[position];
    if (op->is<Limit>()) return position == 2 ? std::optional(Flat{}) : std::nullopt;
    if (!singular.of(x)) return std::nullopt;
    if (op->is<Math>() && !hasShape(op, MathShape::PiecewiseLinear))
      return Flat{.atInfinity = true,
                  .atZero = position == 0 && roots.of(x) &&
                            isMath(op, {MathFunction::cos, MathFunction::cosh, MathFunction::pow})};
    if (op->is<Div>() && position == 1) return Flat{.atInfinity = true};
    // With a factor of finite slope, the product's slope is truly zero.
    const bool multiplies = op->is<Product>() || (isMath(op, {MathFunction::fma}) && position < 2);
    if (multiplies && roots.of(op->operands[0]) && roots.of(op->operands[1])) return Flat{.atZero = true};
    const bool widens = op->is<Cast>() && x->type.size() < op->result()->type.size();
    return widens && mode == Reverse ? std::optional(Flat{}) : std::nullopt;
  };
  llvm::MapVector<const Op*, llvm::SmallVector<Operand>> byStage;
  pointsTo.forEachOp([&](const Op* op) {
    if (!op->isPure() || !activity.isActive(op->result())) return;
    for (unsigned position = 0; position < op->operands.size(); ++position)
      if (const auto flat = flatAt(op, position)) {
        flats[{op, position}] = *flat;
        hasFlatOp |= !op->is<Cast>();
        if (const Stage* stage = enclosingStage(op->parent)) byStage[stage].emplace_back(op, position);
      }
  });
  if (mode == Forward || !hasFlatOp) return;

  for (const auto& [stage, operands] : byStage) {
    const Reach outside(pointsTo, activity, [&, stage = stage](const Op* op) {
      return op == stage || (isSource(op) && !isInside(op->parent, stage));
    });
    for (const auto& [op, position] : operands)
      flats[{op, position}].fromOutsideStage = outside.of(op->operands[position]) != nullptr;
  }
}

Value* Limits::product(Builder& b, Value* d, Value* partial) const {
  return b.compute<MulOrZero>({d, partial}, d->type, hasFlatOp && mode == Reverse);
}

Value* Limits::limit(Builder& b, LimitRule rule, Value* term, Value* condition, Value* d, bool crossesStages) const {
  return b.compute<Limit>({term, condition, d}, term->type, rule, crossesStages);
}

Value* Limits::correctIfSingular(Builder& b, Value* term, Value* d, const Op* op, unsigned position,
                                 Value* partial) const {
  if (!isSingular(op, position)) return term;
  Value* x = op->operands[position];
  Value* condition = op->is<Div>() ? equals(b, x, 0) : isInfinite(b, partial);
  // These also have infinite partials where they overflow.
  if (isMath(op, {MathFunction::pow, MathFunction::lgamma, MathFunction::tgamma}))
    condition = b.both(condition, equals(b, x, 0));
  return limit(b, mode == Forward ? LimitRule::MarkSingular : LimitRule::FindTrace, term, condition, d, false);
}

Value* Limits::correct(Builder& b, Value* term, Value* d, const Op* op, unsigned position, Value* partial) const {
  if (!hasFlatOp) return term;
  term = correctIfSingular(b, term, d, op, position, partial);
  const auto found = flats.find({op, position});
  if (found == flats.end()) return term;
  const Flat flat = found->second;
  Value *x = op->operands[position], *condition = b.boolean(false);
  if (op->is<Cast>()) {
    // A double's trace is too small for a float.
    condition = isAtMost(b, d, 0x1p-800);
    term = b.cast(term, x->type.scalar);
    d = b.select(equals(b, d, 0), b.zero(x->type), b.real(x->type, 1));
  }
  if (flat.atInfinity) condition = isInfinite(b, x);
  if (flat.atZero) condition = b.either(condition, equals(b, x, 0));
  if (op->is<Div>()) condition = b.both(condition, b.invert(equals(b, op->operands[0], 0)));
  if (partial) condition = b.both(condition, equals(b, partial, 0));
  return limit(b, mode == Forward ? LimitRule::KeepMark : LimitRule::LeaveTrace, term, condition, d,
               flat.fromOutsideStage);
}

Value* Limits::transpose(Builder& b, Value* d, const Limit* op) const {
  const bool isFlat = op->rule == LimitRule::KeepMark;
  return limit(b, isFlat ? LimitRule::LeaveTrace : LimitRule::FindTrace, b.zero(d->type), op->condition(), d,
               isFlat && flats.lookup({op, 2}).fromOutsideStage);
}

} // namespace sgc
