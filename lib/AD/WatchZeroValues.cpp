#include "AD/WatchZeroValues.h"

#include "Analysis/Flow.h"

namespace sgc {
namespace {

// The reals that depend on eigenvalues or singular values.
class FromValues final : public Flow {
public:
  explicit FromValues(const PointsTo& pointsTo) : Flow(pointsTo) { solve(); }

  // Whether the op may have a jump, a kink or a pole in one of those.
  bool meetsEdge(const Op* op) const {
    if (const Div* quotient = op->as<Div>()) return of(quotient->right()) != nullptr;
    if (const TriangularSolve* solve = op->as<TriangularSolve>()) return at(solve->triangle().pointer) != nullptr;
    if (const Factors* factors = op->as<Factors>())
      return at(factors->matrix(factors->outputCount()).pointer) != nullptr;
    if (op->is<CustomRule>()) return ofInputs(op) != nullptr;
    return ofAny(op->operands) && !isSmoothAtZero(op);
  }

private:
  static bool isSmoothAtZero(const Op* op) {
    using enum MathFunction;
    if (const Math* math = op->as<Math>())
      return math->isAnyOf({log1p, asin, acos, atanh, fma}) ||
             (math->shape() == MathShape::Smooth && !math->isAnyOf({atan2, hypot, digamma, polygamma})) ||
             (math->function == pow && math->operands[1]->real() >= 1);
    if (op->is<Cast>()) return op->result()->type.isReal();
    return op
        ->is<Add, Sub, Product, Neg, Select, StopGradient, Store, Accumulate, MatrixProduct, Contract, BlockOp, Call>();
  }

  // As the prelude writes a zero that has a derivative.
  static bool isAlwaysZero(const Op* op) {
    const StopGradient* stopped = op->is<Sub>() ? op->operands[1]->definedBy<StopGradient>() : nullptr;
    return stopped && stopped->input() == op->operands[0];
  }

  void visit(const Op* op) override {
    if (const Factors* factors = op->as<Factors>(); factors && factors->hasSpectrum())
      markTargets(factors->values().pointer, op);
    followTransfers(op);
    if (op->is<StopGradient>()) mark(op->result(), of(op->operands[0]));
    else if (!isAlwaysZero(op)) markOutputs(op, ofInputs(op));
  }
};

// Whether `x` would be zero but for the lifting. It follows the operations that keep a zero, to this depth.
Value* isLifted(Builder& b, const FromValues& flow, Value* x, unsigned depth = 4) {
  if (!flow.of(x)) return b.boolean(false);
  const double lifted = Factors::liftedZero(x->type);
  const Math* math = x->definedBy<Math>();
  const bool isSum = x->op && x->op->is<Add, Sub>();
  const bool keepsZero =
      (x->op && x->op->is<Mul, Neg, Cast>()) || (math && math->isAnyOf({MathFunction::fabs, MathFunction::sqrt}));
  if (!(isSum || keepsZero) || depth == 0)
    return b.either(b.eq(x, b.real(x->type, lifted)), b.eq(x, b.real(x->type, lifted * lifted)));
  Value* any = b.boolean(false);
  for (Value* each : x->op->operands) any = b.either(any, isLifted(b, flow, each, depth - 1));
  return isSum ? b.both(any, b.le(b.math(MathFunction::fabs, x), b.real(x->type, 1024 * lifted))) : any;
}

// Whether the op's result would be far from what it gives for zero. Elsewhere the lifting must last.
Value* magnifies(Builder& b, const Op* op, unsigned operand) {
  using enum MathFunction;
  const Math* math = op->as<Math>();
  if (math && math->function == pow)
    return operand == 0 ? b.lt(op->operands[1], b.real(op->operands[1]->type, 0.5)) : b.boolean(false);
  if (math)
    return b.boolean(math->shape() == MathShape::Step || math->function == atan2 ||
                     (math->shape() == MathShape::Pole && !math->isAnyOf({log1p, atanh})));
  return b.boolean(op->is<Comparison>() || (op->is<Cast>() && !op->result()->type.isReal()) ||
                   (op->is<Div>() && operand == 1));
}

} // namespace

bool watchZeroValues(Module& module, Function* entry) {
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<Factors>() && op->as<Factors>()->hasSpectrum(); }))
    return false;
  const PointsTo pointsTo(entry);
  const FromValues flow(pointsTo);
  const bool isSmooth = !anyReachableOp(entry, [&](const Op* op) { return flow.meetsEdge(op); });
  pointsTo.forEach<Factors>([&](Factors* op) { op->isUsedSmoothly = isSmooth; });

  Builder b(module, nullptr);
  const auto visit = [&](Op* op) {
    b.location = op->location;
    for (const auto [k, x] : llvm::enumerate(op->operands)) {
      Value* matters = x->type.isReal() && flow.of(x) ? magnifies(b, op, k) : b.boolean(false);
      if (matters->integer() == 0) continue;
      Value* zero = op->result()->type.isReal() ? b.sub(x, b.compute<StopGradient>(x, x->type)) : b.zero(x->type);
      x = b.select(b.both(matters, isLifted(b, flow, x)), zero, x);
    }
    b.block->append(op);
  };
  for (const Function* function : pointsTo.functions()) b.rewriteAll(function->body, visit);
  return true;
}

} // namespace sgc
