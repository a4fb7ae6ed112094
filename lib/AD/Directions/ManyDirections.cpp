#include "AD/Directions/ManyDirections.h"

#include "AD/Directions/Widen.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

class Sweeps {
public:
  Sweeps(Module& module, llvm::ArrayRef<Function*> roots)
      : b(module, nullptr), roots(roots), parameters(roots[0]->body->arguments),
        count(module.addArgument(roots[0]->body, Scalar::U64, "directions")),
        watcher(module.addArgument(roots[0]->body, Scalar::Ptr, "watcher")) {}

  Builder b;
  const llvm::ArrayRef<Function*> roots;
  const Values parameters;
  Values sources;

  Value* null() { return b.zero(Scalar::Ptr); }

  void showResult(Value* result, Value* shadow) {
    if (!shadow->isConstant()) sources.push_back(shadow);
    callRuntime(b, RuntimeFunction::meet_result, {watcher, result, shadow});
  }

  bool widen(Diagnostics& diagnostics) {
    llvm::SetVector<Function*> functions;
    for (Function* root : roots) functions.set_union(reachableFrom(root));
    const Wideness wideness(functions.getArrayRef(), sources);
    const auto isWidenedInVain = [&](Value* each) {
      return wideness.isWidePointer(each) && !llvm::is_contained(sources, each);
    };
    const Op* obstacle = wideness.findObstacle();
    if (obstacle || llvm::any_of(parameters, isWidenedInVain)) {
      diagnostics.remark(obstacle && obstacle->location ? obstacle->location : roots[0]->location,
                         "a Jacobian or Hessian takes one direction at a time through this");
      return false;
    }
    for (const Function* function : functions)
      if (!llvm::is_contained(roots, function)) widenCallee(b.module, *function, wideness);
    widenSweep(b.module, *roots[0], wideness, count);
    if (roots.size() > 1) widenSweep(b.module, *roots[1], wideness, passCountToReverseSweep());
    return true;
  }

private:
  Value* passCountToReverseSweep() {
    const std::int64_t pair = b.module.freshNumber();
    b.within(roots[0]->body, [&] { b.create<Push>(count, {}, pair); });
    Value* popped = nullptr;
    b.atStartOf(roots[1]->body, [&] { popped = b.create<Pop>({}, count->type, pair)->result(); });
    popped->name = count->name;
    return popped;
  }

  Value *count, *watcher;
};

// The op that makes a whole value of the result's tangent, while the result is still there.
const Op* tangentOfResult(const Function* sweep) {
  const Op* found = nullptr;
  walkEach<Deliver>(sweep->body, [&](const Deliver* op) {
    const LinearPrimitive* whole = op->object()->definedBy<LinearPrimitive>();
    if (whole && whole->rule == LinearRule::WholeTangent) found = whole;
  });
  return found;
}

} // namespace

// The parameters are the result's place, the arguments, their tangents and the place for the result's. In a Hessian,
// the shadows of the arguments and of the tangents follow. Only the former depend on the direction.
bool widenTangents(Module& module, llvm::ArrayRef<Function*> roots, Diagnostics& diagnostics) {
  Sweeps sweeps(module, roots);
  Builder& b = sweeps.b;
  const std::size_t tangents = llvm::count(roots[0]->differentiable, true) / 2, end = roots[0]->differentiable.size();
  const llvm::ArrayRef<Value*> parameters = sweeps.parameters;
  llvm::append_range(sweeps.sources, parameters.slice(end - 1 - tangents, tangents));
  llvm::append_range(sweeps.sources, parameters.drop_front(end).take_front(tangents));

  const Op* whole = tangentOfResult(roots[0]);
  const bool isHessian = roots.size() > 1;
  b.rewriteAll(roots[0]->body, [&](Op* op) {
    if (const Deliver* delivery = op->as<Deliver>()) {
      if (delivery->object()->op == whole && !isHessian) return;
      if (delivery->object()->op != whole && delivery->recorded) op->operands.back() = sweeps.null();
    } else if (op == whole) {
      Value *result = op->operands[0], *&shadow = op->operands[1];
      if (!isHessian) return sweeps.showResult(result, shadow == result ? sweeps.null() : shadow);
      // All that a Hessian needs of the tangent is that it starts the reverse sweep.
      Allocate* zeros = b.local(op->as<Primitive>()->arguments[1].bytes);
      zeros->zeroed = true;
      if (shadow != result) shadow = zeros->result();
      if (op->as<Primitive>()->recorded) op->operands[2] = sweeps.null();
    }
    b.block->append(op);
  });
  return sweeps.widen(diagnostics);
}

// The seeds go into the result's shadow at the end of the forward sweep.
bool widenCotangents(Module& module, llvm::ArrayRef<Function*> roots, Diagnostics& diagnostics) {
  Sweeps sweeps(module, roots);
  llvm::append_range(sweeps.sources, llvm::drop_begin(sweeps.parameters, roots[0]->differentiable.size()));
  sweeps.b.rewriteAll(roots[0]->body, [&](Op* op) {
    if (const Deliver* delivery = op->as<Deliver>(); delivery && delivery->recorded)
      sweeps.showResult(delivery->object(), std::exchange(op->operands.back(), sweeps.null()));
    sweeps.b.block->append(op);
  });
  return sweeps.widen(diagnostics);
}

} // namespace sgc
