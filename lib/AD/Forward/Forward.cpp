// Each active real gets a tangent beside it: an SSA value for a value, and its shadow for memory.
#include "AD/Forward/Forward.h"

#include "AD/Differentiation.h"
#include "AD/Forward/TangentLifetimes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

class TangentWriter final : public Differentiation<Tangents> {
public:
  using Differentiation::Differentiation;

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
  bool isNonZero(const Value* real) const override { return tangents.contains(real); }
  Value* resultPlace() const override { return tangentPlace; }
  bool needsOne(const Value* value) const override { return isActive(value); }
  Value* of(Value* primal) override { return tangents.contains(primal) ? tangents[primal] : b.zero(primal->type); }

  void define(const Value* primal, Value* tangent) override {
    tangents[primal] = tangent;
    if (!primal->name.empty()) tangent->nameIfUnnamed(b.module.keep("t_" + primal->name.str()));
  }

  void addWithin(Block* block) override {
    b.rewrite(block, [&](Op* op) {
      block->append(op);
      op->forward(*this);
    });
  }

  llvm::DenseMap<const Value*, Value*> tangents;
};

// The value itself has no cotangent in a Hessian-vector product. Saying so lets a sum and its tangent fuse as one.
void detachValue(Module& module, const Function& entry) {
  const auto delivery = llvm::find_if(entry.body->ops, [](const Op* op) { return op->is<Deliver>(); });
  if (delivery == entry.body->ops.end()) return;
  Value* result = (*delivery)->as<Deliver>()->object();
  if (anyOp(entry.body, [&](const Op* op) { return op->is<Load>() && rootOf(op->as<Load>()->address()) == result; }))
    return;
  Builder b(module, nullptr);
  b.rewrite(entry.body, [&](Op* op) {
    if (Store* store = op->as<Store>(); store && store->address() == result && store->type().isReal())
      store->value() = b.compute<StopGradient>(store->value(), store->type());
    b.block->append(op);
  });
}

} // namespace

void addTangents(Module& module, Function* entry, Diagnostics& diagnostics) {
  const PointsTo pointsTo(entry);
  // A container has room for one set of tangents beside it.
  pointsTo.forEachOp([&](const Op* op) {
    if (isCallOf(op, {RuntimeFunction::keep_tangents, RuntimeFunction::tangents_beside}))
      diagnostics.error(op->location, "a loop within sg::grad carries a sharded container, so only reverse mode can "
                                      "differentiate that gradient; take f_grad or f_vjp");
  });
  const Activity activity(pointsTo);
  const Limits limits(pointsTo, activity, Limits::Forward);
  const Shadows shadows(module, pointsTo, activity, Shadows::ForTangents);
  tieTangentsToValues(module, pointsTo, shadows);
  Builder b(module, nullptr);
  TangentWriter writer(b, diagnostics, activity, shadows, limits);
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
  return replaceEach<ForwardMode>(function,
                                  [&](const Op*) { return module.constant(Scalar::Bool, isForward ? 1 : 0); });
}

} // namespace sgc
