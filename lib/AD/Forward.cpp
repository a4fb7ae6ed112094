// Each active real gets a tangent beside it: an SSA value for a value, and its shadow for memory.
#include "AD/Forward.h"

#include "AD/Partials.h"
#include "AD/Shadows.h"
#include "AD/TangentLives.h"
#include "Analysis/Aliasing.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

class TangentWriter {
public:
  TangentWriter(Module& module, const Activity& activity, const Shadows& shadows, const Limits& limits,
                Diagnostics& diagnostics)
      : b(module, nullptr), activity(activity), shadows(shadows), limits(limits), diagnostics(diagnostics) {}

  Value* tangentPlace = nullptr;

  void addParameters(const Function* function) {
    for (Value* parameter : Values(function->body->arguments))
      if (activity.isActive(parameter)) define(parameter, b.module.addArgument(function->body, parameter->type));
  }

  void addToBody(const Function* function) {
    addWithin(function->body);
    for (Value* result : Values(function->body->yields))
      if (activity.isActive(result)) function->body->yields.push_back(of(result));
  }

private:
  Value* of(Value* primal) { return tangents.contains(primal) ? tangents[primal] : b.zero(primal->type); }

  void define(const Value* primal, Value* tangent) {
    tangents[primal] = tangent;
    if (!primal->name.empty() && tangent->name.empty() && !tangent->isConstant())
      tangent->name = b.module.keep("t_" + primal->name.str());
  }

  void addWithin(Block* block) {
    b.rewrite(block, [&](Op* op) {
      if (op->is(Kind::Primitive)) return addToPrimitive(op);
      block->append(op);
      if (!op->blocks.empty()) addToControl(op);
      else if (op->is(Kind::Call)) addToCall(op);
      else if (op->is(Kind::Expose) && shadows.of(op->operands[0]))
        b.create(Kind::Expose, {shadows.of(op->operands[0]), op->operands[1]})->numbers = op->numbers;
      else if (op->is(Kind::Contract)) addToContract(op);
      else if (op->is(Kind::Load) || op->is(Kind::Store) || op->is(Kind::Accumulate)) addToAccess(op);
      else if (op->info().effect == Effect::None && activity.isActive(op->result())) addToArithmetic(op);
    });
  }

  void addToArithmetic(const Op* op) {
    Value* result = op->result();
    if (op->is(Kind::Select))
      return define(result, b.select(op->operands[0], of(op->operands[1]), of(op->operands[2])));
    // (tx - ty * r) / y scales once, where the sum of the partials would twice.
    if (op->is(Kind::Div) && tangents.contains(op->operands[0]) && tangents.contains(op->operands[1])) {
      Value* unscaled = b.sub(of(op->operands[0]), b.binary(Kind::MulOrZero, of(op->operands[1]), result));
      Value* scaled = timesPartial(b, unscaled, op, 0, b.block, limits);
      return define(result, limits.correct(b, scaled, of(op->operands[1]), op, 1));
    }
    Value* sum = nullptr;
    for (const auto [position, operand] : llvm::enumerate(op->operands))
      if (Value* term =
              tangents.contains(operand) ? timesPartial(b, of(operand), op, position, b.block, limits) : nullptr)
        sum = sum ? b.add(sum, term) : b.cast(term, result->type.scalar);
    if (sum) define(result, sum);
  }

  void addToAccess(const Op* op) {
    if (!op->accessType().isReal() || !activity.at(op->address())) return;
    if (op->is(Kind::Accumulate) && !tangents.contains(op->operands[1])) return;
    Op* copy = b.create(op->kind, op->operands)->set(Flag::Nullable, activity.mayPointToData(op->address()));
    copy->operands[0] = shadows.of(op->address());
    if (op->is(Kind::Load)) define(op->result(), b.module.addResult(copy, op->accessType()));
    else copy->operands[1] = of(op->operands[1]);
  }

  // c += a * b  gives  tc += ta * b + tb * a.
  void addToContract(const Op* op) {
    for (const auto& [position, other] : {std::pair(ContractLeft, ContractRight), {ContractRight, ContractLeft}}) {
      Value* factor = op->operands[position];
      if (!activity.at(factor)) continue;
      b.within(b.createIf(shadows.isPresent(b, factor))->body(), [&] {
        Op* copy = b.create(Kind::Contract, llvm::ArrayRef(op->operands).take_front(ContractLeft), {}, op->imm)
                       ->set(Flag::Guarded);
        for (const unsigned first : {position, other})
          llvm::append_range(copy->operands, llvm::ArrayRef(op->operands).slice(first, 3));
        copy->operands[ContractTarget] = shadows.of(op->address());
        copy->operands[ContractLeft] = shadows.of(factor);
      });
    }
  }

  void addToControl(Op* op) {
    const Values results = op->results;
    llvm::SmallVector<std::pair<unsigned, unsigned>> added; // each active result, and its tangent
    for (const auto [k, result] : llvm::enumerate(results)) {
      if (!activity.isActive(result)) continue;
      added.emplace_back(k, op->results.size());
      if (op->isLoop()) define(op->carried(k), op->carried(b.module.addCarried(op, of(op->initial(k)))));
      else b.module.addResult(op, result->type);
      define(result, op->results.back());
    }
    for (Block* block : op->blocks) {
      addWithin(block);
      for (const auto& [k, tangent] : added) {
        if (op->isLoop()) op->next(tangent) = of(op->next(k));
        else block->yields.push_back(of(block->yields[op->is(Kind::Stage) ? k - 1 : k]));
      }
    }
  }

  void addToCall(Op* op) {
    for (const auto [argument, parameter] : llvm::zip(Values(op->operands), op->callee->body->arguments))
      if (activity.isActive(parameter)) op->operands.push_back(of(argument));
    for (const Value* result : Values(op->results))
      if (activity.isActive(result)) define(result, b.module.addResult(op, result->type));
  }

  // A shadow lacks integers and layouts, so the runtime first makes a whole value of it. Data stands for its own
  // shadow.
  Value* wholeTangent(const Op* op, unsigned position) {
    Value *primal = op->operands[position], *shadow = shadows.of(primal);
    if (!shadow) shadow = primal;
    else if (activity.mayPointToData(primal))
      shadow = b.select(b.binary(Kind::Ne, shadow, b.zero(Scalar::Ptr)), shadow, primal);
    Op* whole = b.create(Kind::Primitive, {primal, shadow}, Type(Scalar::Ptr));
    whole->text = b.module.keep("WholeTangent, " + op->types[position].str() + ", char");
    whole->numbers = {0, op->numbers[position]};
    return whole->result();
  }

  void addToPrimitive(Op* op) {
    const bool delivers = op->has(Flag::Observer);
    Value* shadow = shadows.of(op->result());
    Values operands = op->operands;
    if (delivers) {
      operands = {tangentPlace, wholeTangent(op, 1)};
    } else if (shadow && op->has(Flag::CustomRule)) {
      for (const auto [position, type] : llvm::enumerate(op->types))
        if (!type.empty()) operands.push_back(wholeTangent(op, position));
    } else if (shadow) {
      operands[0] = wholeTangent(op, 0); // the others are linear in their first argument
    }
    b.block->append(op);
    if (!shadow && !delivers) return;

    Op* tangent = b.create(op->has(Flag::CustomRule) ? Kind::Call : Kind::Primitive, operands, Type(Scalar::Ptr));
    if (!op->has(Flag::CustomRule)) {
      std::tie(tangent->text, tangent->numbers, tangent->flags) = std::tie(op->text, op->numbers, op->flags);
    } else if (!(tangent->callee = op->callee)) {
      diagnostics.error(op->location, "jvp and hvp need a forward rule for this function, which has only "
                                      "SG_PULLBACK_OF; add an SG_PUSHFORWARD_OF rule");
      tangent->kind = Kind::Primitive;
    }
    if (shadow) shadow->replacement = tangent->result();
  }

  Builder b;
  const Activity& activity;
  const Shadows& shadows;
  const Limits& limits;
  Diagnostics& diagnostics;
  llvm::DenseMap<const Value*, Value*> tangents;
};

// The value itself has no cotangent in a Hessian-vector product. Saying so lets a sum and its tangent fuse as one.
void detachValue(Module& module, const Function& entry) {
  const auto delivery =
      llvm::find_if(entry.body->ops, [](const Op* op) { return op->is(Kind::Primitive) && op->has(Flag::Observer); });
  if (delivery == entry.body->ops.end()) return;
  Value* result = (*delivery)->operands[1];
  if (anyOp(entry.body, [&](const Op* op) { return op->is(Kind::Load) && rootOf(op->address()) == result; })) return;
  Builder b(module, nullptr);
  b.rewrite(entry.body, [&](Op* op) {
    if (op->is(Kind::Store) && op->address() == result && op->accessType().isReal())
      op->operands[1] = b.compute(Kind::StopGradient, op->operands[1], op->accessType());
    b.block->append(op);
  });
}

} // namespace

void addTangents(Module& module, Function* entry, Diagnostics& diagnostics) {
  const PointsTo pointsTo(entry);
  const Activity activity(pointsTo);
  const Limits limits(pointsTo, activity, Limits::Forward);
  const Shadows shadows(module, pointsTo, activity, Shadows::ForTangents);
  tieTangentsToValues(module, pointsTo, shadows);
  TangentWriter writer(module, activity, shadows, limits, diagnostics);
  entry->differentiable.resize(entry->body->arguments.size(), true);
  writer.tangentPlace = module.addArgument(entry->body, Scalar::Ptr, "t_result");
  entry->differentiable.push_back(false);
  for (const Function* function : pointsTo.functions()) writer.addParameters(function);
  for (const Function* function : pointsTo.functions()) {
    writer.addToBody(function);
    resolveUses(function->body);
  }
  detachValue(module, *entry);
}

bool chooseMode(Module& module, Function& function, bool isForward) {
  bool changed = false;
  walk(function.body, [&](const Op* op) {
    if (!op->is(Kind::ForwardMode)) return;
    op->result()->replacement = module.constant(Scalar::Bool, isForward ? 1 : 0);
    changed = true;
  });
  resolveUses(function.body);
  return changed;
}

} // namespace sgc
