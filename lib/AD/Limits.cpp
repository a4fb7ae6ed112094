#include "AD/Limits.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <limits>

namespace sgc {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool isMath(const Op* op, std::initializer_list<llvm::StringRef> names) {
  return op->is(Kind::Math) && llvm::is_contained(names, op->text);
}

// Whether the first partial may be infinite where the result is finite.
bool isRoot(const Op* op) {
  if (!isMath(op, {"pow"})) return isMath(op, {"sqrt", "cbrt", "asin", "acos", "acosh"});
  const auto power = op->operands[1]->real();
  return !power || *power < 1;
}

bool isSingular(const Op* op, unsigned position) {
  if (op->is(Kind::Div)) return position == 1;
  return position == 0 && (isRoot(op) || isMath(op, {"log", "log2", "log10", "log1p", "atanh", "lgamma", "tgamma"}));
}

// The zero partials of these hold all around a point.
bool isPiecewiseLinear(const Op* op) {
  return isMath(op, {"fabs", "fmod", "remainder", "copysign", "fmin", "fmax", "fdim", "nextafter", "fma", "scalb"});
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
    forEachTransfer(op, [&](const Value* from, const Value* to) { mark(to, of(from)); });
    if (op->is(Kind::Store) || op->is(Kind::Accumulate)) markTargets(op->address(), of(op->operands[1]));
    else if (op->is(Kind::Primitive)) markTargets(op->result(), withinOperands(op));
    else if (op->is(Kind::Contract))
      for (const unsigned position : {ContractLeft, ContractRight})
        markTargets(op->address(), at(op->operands[position]));
    else if (op->is(Kind::Load) && activity.isActive(op->result())) mark(op->result(), at(op->address()));
    else if (op->info().effect == Effect::None && activity.isActive(op->result()))
      mark(op->result(), ofAny(op->operands));
  }

  const Activity& activity;
};

Value* equals(Builder& b, Value* x, double number) { return b.binary(Kind::Eq, x, b.real(x->type, number)); }
Value* isInfinite(Builder& b, Value* x) { return equals(b, b.math("fabs", x), infinity); }
Value* isAtMost(Builder& b, Value* x, double size) {
  return b.binary(Kind::Le, b.math("fabs", x), b.real(x->type, size));
}

} // namespace

Limits::Limits(const PointsTo& pointsTo, const Activity& activity, Mode mode) : mode(mode) {
  const auto isSource = [&](const Op* op) {
    const unsigned position = op->is(Kind::Div) ? 1 : 0;
    return isSingular(op, position) && activity.isActive(op->operands[position]);
  };
  const Reach singular(pointsTo, activity, isSource);
  const Reach roots(pointsTo, activity, [&](const Op* op) { return isRoot(op) && isSource(op); });

  const auto flatAt = [&](const Op* op, unsigned position) -> std::optional<Flat> {
    const Value* x = op->operands[position];
    if (op->is(Kind::Limit)) return position == 2 ? std::optional(Flat{}) : std::nullopt;
    if (!singular.of(x)) return std::nullopt;
    if (op->is(Kind::Math) && !isPiecewiseLinear(op))
      return Flat{.atInfinity = true, .atZero = position == 0 && roots.of(x) && isMath(op, {"cos", "cosh", "pow"})};
    if (op->is(Kind::Div) && position == 1) return Flat{.atInfinity = true};
    // With a factor of finite slope, the product's slope is truly zero.
    const bool multiplies = op->is(Kind::Mul) || op->is(Kind::MulOrZero) || (isMath(op, {"fma"}) && position < 2);
    if (multiplies && roots.of(op->operands[0]) && roots.of(op->operands[1])) return Flat{.atZero = true};
    const bool widens = op->is(Kind::Cast) && x->type.size() < op->result()->type.size();
    return widens && mode == Reverse ? std::optional(Flat{}) : std::nullopt;
  };
  llvm::MapVector<const Op*, llvm::SmallVector<Operand>> byStage;
  pointsTo.forEachOp([&](const Op* op) {
    if (op->info().effect != Effect::None || !activity.isActive(op->result())) return;
    for (unsigned position = 0; position < op->operands.size(); ++position)
      if (const auto flat = flatAt(op, position)) {
        flats[{op, position}] = *flat;
        hasFlatOp |= !op->is(Kind::Cast);
        if (const Op* stage = enclosingStage(op->parent)) byStage[stage].emplace_back(op, position);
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
  return b.compute(Kind::MulOrZero, {d, partial}, d->type, hasFlatOp && mode == Reverse ? 1 : 0);
}

Value* Limits::limit(Builder& b, llvm::StringRef rule, Value* term, Value* condition, Value* d, bool inTiles) const {
  return b.compute(Kind::Limit, {term, condition, d}, term->type, inTiles ? 1 : 0, rule);
}

Value* Limits::correctIfSingular(Builder& b, Value* term, Value* d, const Op* op, unsigned position,
                                 Value* partial) const {
  if (!isSingular(op, position)) return term;
  Value* x = op->operands[position];
  Value* condition = op->is(Kind::Div) ? equals(b, x, 0) : isInfinite(b, partial);
  // These also have infinite partials where they overflow.
  if (isMath(op, {"pow", "lgamma", "tgamma"})) condition = b.binary(Kind::And, condition, equals(b, x, 0));
  return limit(b, mode == Forward ? "MarkSingular" : "FindTrace", term, condition, d, false);
}

Value* Limits::correct(Builder& b, Value* term, Value* d, const Op* op, unsigned position, Value* partial) const {
  if (!hasFlatOp) return term;
  term = correctIfSingular(b, term, d, op, position, partial);
  const auto found = flats.find({op, position});
  if (found == flats.end()) return term;
  const Flat flat = found->second;
  Value *x = op->operands[position], *condition = b.boolean(false);
  if (op->is(Kind::Cast)) {
    // A double's trace is too small for a float.
    condition = isAtMost(b, d, 0x1p-800);
    term = b.cast(term, x->type.scalar);
    d = b.select(equals(b, d, 0), b.zero(x->type), b.real(x->type, 1));
  }
  if (flat.atInfinity) condition = isInfinite(b, x);
  if (flat.atZero) condition = b.binary(Kind::Or, condition, equals(b, x, 0));
  if (op->is(Kind::Div)) condition = b.binary(Kind::And, condition, b.invert(equals(b, op->operands[0], 0)));
  if (partial) condition = b.binary(Kind::And, condition, equals(b, partial, 0));
  return limit(b, mode == Forward ? "KeepMark" : "LeaveTrace", term, condition, d, flat.fromOutsideStage);
}

Value* Limits::transpose(Builder& b, Value* d, const Op* op) const {
  const bool isFlat = op->text == "KeepMark";
  return limit(b, isFlat ? "LeaveTrace" : "FindTrace", b.zero(d->type), op->operands[1], d,
               isFlat && flats.lookup({op, 2}).fromOutsideStage);
}

} // namespace sgc
