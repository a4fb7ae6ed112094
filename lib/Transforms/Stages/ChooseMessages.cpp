// Where a derivative differs between ranks, each rank has only its own share of every cotangent. One rank starts the
// reverse sweep, messages run backward, and the shares of the replicated parameters are added at the end.
#include "Analysis/Activity.h"
#include "Transforms/Passes.h"

namespace sgc {
namespace {

bool passesMessages(Function* function) {
  return llvm::any_of(reachableFrom(function, Unwinding::Included),
                      [](const Function* each) { return containsOp<Message>(each->body); });
}

// No derivative follows an exception, and entry points share the destructors that it runs.
void choose(Module& module, Function* root, bool tracks) {
  for (Function* function : reachableFrom(root)) {
    walkEach<Guard>(function->body, [&](Guard* guard) {
      if (passesMessages(guard->destructor))
        choose(module, guard->destructor = cloneWithCallees(module, guard->destructor), false);
    });
    if (replaceEach<TracksMessages>(*function,
                                    [&](const Op*) { return module.constant(Scalar::Bool, tracks ? 1 : 0); }))
      simplify(module, *function);
  }
}

bool hasLocalDerivative(const Function* entry) {
  return anyOp(entry->body, [&](const Op* op) {
    return op->is<Varying>() && llvm::any_of(llvm::zip(entry->body->arguments, entry->differentiable), [&](auto each) {
             return std::get<0>(each) == op->operands[0] && std::get<1>(each);
           });
  });
}

// These count on a cotangent that is whole on every rank.
void refuseWholeCotangents(Function* entry, Diagnostics& diagnostics) {
  const std::string where = " in a function whose MPI messages or SG_LOCAL parameters have derivatives; mark such a "
                            "parameter SG_CONST too if it is data, or ";
  const auto isSystem = [](const Argument& each) { return each.type.ends_with("detail::LinearSystem"); };
  anyReachableOp(entry, [&](const Op* op) {
    const ExternalOp* call = op->as<ExternalOp>();
    const bool hasShards = call && llvm::any_of(call->arguments, std::mem_fn(&Argument::holdsShards));
    if (op->is<Deliver>() && hasShards)
      diagnostics.error(op->location, "the result cannot be sharded" + where + "gather the result");
    else if (op->is<CustomRule>() && hasShards)
      diagnostics.error(op->location, "a custom rule cannot take sharded values" + where + "do without the rule");
    else if (traitsOf(op).collective && llvm::any_of(call->arguments, isSystem))
      diagnostics.error(op->location,
                        "sg::implicit cannot have a distributed residual" + where + "differentiate the solver");
    return false;
  });
}

} // namespace

bool chooseMessages(Module& module, Function* entry, Diagnostics& diagnostics) {
  const bool hasMessages = passesMessages(entry);
  const bool tracks = hasMessages && !entry->isInner && Activity(PointsTo(entry)).sendsDerivative();
  choose(module, entry, tracks);

  const bool hasOperations = anyReachableOp(entry, [](const Op* op) { return op->effects().isCollective; });
  if (!tracks && !(hasOperations && hasLocalDerivative(entry))) return hasMessages;
  refuseWholeCotangents(entry, diagnostics);
  Builder b(module, nullptr, entry->location);
  b.atStartOf(entry->body, [&] {
    callRuntime(b, RuntimeFunction::keep_own_cotangents, b.boolean(hasOperations));
    if (tracks) callRuntime(b, RuntimeFunction::track_messages);
  });
  return true;
}

} // namespace sgc
