#include "Analysis/BodyContents.h"
#include "Analysis/LostDerivatives.h"
#include "Analysis/Placement.h"
#include "Link/Demand.h"
#include "Link/Passes.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

using Failures = llvm::DenseMap<const Op*, std::string>;

// A call with no target in sight stays, for the check to report.
Failures findUnknownTargets(Function* entry) {
  const Demand demand(entry);
  Failures failures;
  demand.forEachCall([&](const NativeCall* call) {
    if (call->binds(Symbol::Direct)) return;
    const bool hasBranches = !call->ruledOut.empty(), isNeeded = demand.needsSource(call);
    if (demand.targetsOf(call).mayBeForeign ? !hasBranches || !isNeeded : !hasBranches && !isNeeded) return;
    failures[call] = call->binds(Symbol::Virtual) ? "a derivative passes through this virtual call, but shardgrad did "
                                                    "not see the object's class; add the file "
                                                    "that defines it to the target, or name it with --with"
                                                  : "a derivative passes through this call, but shardgrad did not see "
                                                    "its target; add the file that defines it "
                                                    "to the target, or name it with --with. If it is a lambda, "
                                                    "use a named function or class";
  });
  return failures;
}

// One class that cannot be differentiated should not stop a program that never uses it.
Failures findRefusedCandidates(Function* entry, Diagnostics& diagnostics) {
  const PointsTo pointsTo(entry);
  Diagnostics trial;
  checkForLostDerivatives(pointsTo, Activity(pointsTo), trial);
  checkPlacement(pointsTo, trial);
  llvm::DenseMap<const Location*, const Diagnostic*> errors;
  for (const Diagnostic& each : trial.all)
    if (each.level == Diagnostic::Error && each.location) errors.try_emplace(each.location, &each);

  llvm::MapVector<const Candidate*, const Diagnostic*> refused;
  llvm::DenseSet<std::int64_t> callsWithTarget;
  pointsTo.forEach<Candidate>([&](const Candidate* candidate) {
    const Diagnostic* error = nullptr;
    const auto hasError = [&](const Op* op) { return (error = errors.lookup(op->location)) != nullptr; };
    const auto holdsError = [&](const Op* op) {
      return hasError(op) || (op->is<Call>() && anyReachableOp(op->referencedFunction(), hasError));
    };
    if (!errors.empty() && anyOp(candidate->parent, holdsError)) refused[candidate] = error;
    else callsWithTarget.insert(candidate->call);
  });
  Failures failures;
  for (const auto& [candidate, error] : refused) {
    if (!callsWithTarget.contains(candidate->call)) continue;
    failures[candidate] =
        "this call goes to '" + candidate->title.str() + "', which cannot be differentiated: " + error->message;
    diagnostics.remark(candidate->location,
                       "this call will throw if it goes to '" + candidate->title.str() + "': " + error->message);
  }
  return failures;
}

// Simplifying then removes what follows each.
void replaceWithErrors(Module& module, Function* entry, const Failures& failures) {
  Builder b(module, nullptr);
  for (Function* function : reachableFrom(entry)) {
    if (!anyOp(function->body, [&](const Op* op) { return failures.contains(op); })) continue;
    b.rewriteAll(function->body, [&](Op* op) {
      if (!failures.contains(op)) return b.block->append(op);
      b.create<Fail>({}, {}, module.keep(failures.lookup(op)));
      for (Value* result : op->results) result->replacement = b.zero(result->type);
    });
    resolveUses(function->body);
    optimize(module, *function);
  }
}

} // namespace

bool closeCalls(Module& module, Function* entry, Diagnostics& diagnostics) {
  const auto isChosenAtRunTime = [](const Op* op) {
    const NativeCall* call = op->as<NativeCall>();
    return op->is<Candidate>() || (call && call->symbol && !call->binds(Symbol::Direct));
  };
  if (!anyReachableOp(entry, isChosenAtRunTime)) return false;
  replaceWithErrors(module, entry, findUnknownTargets(entry));
  if (!anyReachableOp(entry, [](const Op* op) { return op->is<Candidate>(); })) return true;
  replaceWithErrors(module, entry, findRefusedCandidates(entry, diagnostics));
  Builder b(module, nullptr);
  for (Function* function : reachableFrom(entry)) {
    b.rewriteAll(function->body, [&](Op* op) {
      if (!op->is<Candidate>()) b.block->append(op);
    });
    optimize(module, *function);
  }
  return true;
}

} // namespace sgc
