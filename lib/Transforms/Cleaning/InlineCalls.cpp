#include "Transforms/Cleaning/InlineCalls.h"

#include "IR/Clone.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/STLExtras.h>

namespace sgc {
namespace {

// In ops. Inlining stops at sizes that do not depend on the program's, so output grows linearly with input.
constexpr std::size_t tinyCallee = 40, largeCallee = 1500, largeCaller = 3000;
// Functions with distributed operations or OpenMP are always inlined, so they need a limit of their own.
constexpr std::size_t largestFunction = 200'000;
constexpr unsigned deepestNesting = 200;

const Op* firstTooDeep(const Block* block, unsigned depth) {
  for (const Op* op : block->ops)
    for (const Block* nested : op->blocks)
      if (const Op* found = depth == deepestNesting ? op : firstTooDeep(nested, depth + 1)) return found;
  return nullptr;
}

} // namespace

void Inliner::finish(Function* function) {
  if (const auto [entry, isNew] = summaries.try_emplace(function); !isNew) {
    entry->second.isRecursive |= !entry->second.isFinished;
    return;
  }
  // Optimising may turn a call through a pointer into a direct one.
  while (inlineWithin(function)) {
    optimize(module, *function);
    if (!anyOp(function->body,
               [&](const Op* op) { return op->is<Invoke>() || (op->is<Call>() && !declined.contains(op)); }))
      break;
  }
  accept(function);
}

void Inliner::finishAgain(Function* function) {
  summaries.erase(function);
  finish(function);
}

void Inliner::accept(Function* function) {
  Summary& summary = summaries[function];
  summary.isFinished = true;
  summary.size = countOps(function->body);
  summary.mustBeInlined = containsOp<Stage, TeamOp>(function->body);
  walkEach<Call>(function->body, [&](const Call* call) { declined.insert(call); });
}

// With its helpers inlined first, a callee has far fewer places that may throw.
void Inliner::replaceInvokes(Function* function) {
  llvm::DenseMap<const Op*, Function*> callees;
  walkEach<Invoke>(function->body, [&](const Invoke* op) {
    finish(op->callee);
    callees[op] = catcher.versionOf(op->callee);
  });
  if (callees.empty()) return;
  Builder b(module, function->body);
  b.rewriteAll(function->body, [&](Op* op) {
    if (!op->is<Invoke>()) return b.block->append(op);
    Call* call = b.create<Call>(op->operands, {}, callees[op]);
    module.handOverResults(op, call);
    if (declined.contains(op)) declined.insert(call);
  });
}

bool Inliner::shouldInline(const Call* call, const Function* caller, std::size_t callerSize) {
  const Summary callee = summaries[call->callee];
  if (callee.isRecursive || !callee.isFinished) return false;
  if (callee.mustBeInlined || callee.size <= tinyCallee || caller->isEntry) return true;
  // The prelude's wrappers hand a body on, once.
  const bool isWrapped = !userLocation(call->location) && callee.size <= 2 * largeCaller;
  return isWrapped || (callee.size <= largeCallee && callerSize + callee.size <= largeCaller);
}

bool Inliner::inlineWithin(Function* function) {
  replaceInvokes(function);
  walk(function->body, [&](const Op* op) {
    if (op->is<Call, Guard>()) finish(op->referencedFunction());
  });
  if (hasGivenUp) return false;
  std::size_t size = countOps(function->body);
  Builder b(module, function->body);
  b.rewriteAll(function->body, [&](Op* op) {
    const Call* call = op->as<Call>();
    if (!call || declined.contains(call) || size > largestFunction || !shouldInline(call, function, size))
      return b.block->append(op);
    Cloner cloner(module, call->location);
    for (const auto [parameter, argument] : llvm::zip(call->callee->body->arguments, call->arguments()))
      cloner.map(parameter, argument);
    for (const auto [result, value] : llvm::zip(call->results, cloner.cloneOps(call->callee->body, b.block)))
      result->replacement = value;
    size += summaries[call->callee].size;
  });
  // The calls that remain, also in what was copied, are settled.
  walk(function->body, [&](const Op* op) {
    if (op->is<Call>()) declined.insert(op);
  });
  if (size > largestFunction)
    diagnostics.error(function->location,
                      "this function grows past " + std::to_string(largestFunction) +
                          " operations once its helpers are inlined; use loops in place of repeated calls");
  else if (const Op* deepest = firstTooDeep(function->body, 0))
    diagnostics.error(deepest->location, "branches and loops are nested more than " + std::to_string(deepestNesting) +
                                             " deep here; flatten them");
  else return true;
  hasGivenUp = true;
  return false;
}

void inlineCalls(Module& module, llvm::ArrayRef<Function*> roots, Diagnostics& diagnostics) {
  Inliner inliner(module, diagnostics);
  for (Function* root : roots) inliner.finish(root);
}

} // namespace sgc
