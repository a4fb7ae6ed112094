#pragma once

#include "Analysis/PointsTo.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {

// The ops that may run within a stage or a loop, and the functions that they call.
class BodyContents {
public:
  explicit BodyContents(const Op* holder) : holder(holder) {
    walkEach<Call>(holder->body(), [&](const Call* call) {
      if (!callees.contains(call->callee)) callees.set_union(reachableFrom(call->callee));
    });
  }

  void forEachOp(llvm::function_ref<void(Op*)> visit) const {
    walk(holder->body(), visit);
    for (const Function* callee : callees) walk(callee->body, visit);
  }
  bool anyOp(llvm::function_ref<bool(Op*)> test) const {
    return sgc::anyOp(holder->body(), test) ||
           llvm::any_of(callees, [&](const Function* each) { return sgc::anyOp(each->body, test); });
  }
  // Whether the object may be one that the body makes for itself.
  bool makes(const Object* object) const {
    return object->site && (isInside(object->site->parent, holder) || callees.contains(object->function));
  }

private:
  const Op* holder;
  llvm::SetVector<const Function*> callees;
};

} // namespace sgc
