#include "Driver/Pipeline.h"

#include "AD/Reverse/JoinSweeps.h"
#include "Analysis/OutsideWrites.h"
#include "Analysis/Placement.h"
#include "Driver/InnerDerivatives.h"
#include "Driver/Preparation.h"
#include "Target/Cpp/Statements.h"

namespace sgc {
namespace {

void lowerForTarget(Job& job) {
  runPasses(job, {"expand", "add-to-own-totals", "optimize", "make-kernels", "pool"});
  runAndOptimize(job, {"batch", "look-ahead", "remove-seeds"});
  runAndOptimize(job, {"join-products", "save-in-arrays", "split-loops"});
  runAndOptimize(job, {"vectorize-math"});
  if (runPasses(job, {"join-adjacent"})) runPasses(job, {"remove-dead-code"});
  runPasses(job, {"locate-sparse"});
  if (runPasses(job, {"join-rows", "join-elements"})) runPasses(job, {"remove-dead-code"});
  runPasses(job, {"note-memory", "outline-long-blocks"});
}

Job reverseOf(const Job& primal, bool mayReadData) {
  Job job = copyOf(primal, primal.roots[0]);
  job.readsData = mayReadData;
  runPasses(job, {"lengthen-blocks", "mark-long-loops", "hoist-locals", "rewind-passive-loops", "reverse"});
  return job;
}

CompiledEntry::Pair finish(Job job, const std::string& title) {
  job.title = title;
  runPasses(job, {"report-saved"});
  lowerForTarget(job);
  return {job.roots.front(), job.roots.back()};
}

// Both sweeps in one function that needs no runtime, or null.
Function* standaloneGradient(const Job& primal, const Entry& entry) {
  if (!entry.isScalar || entry.takesShards || llvm::any_of(entry.parameters, std::mem_fn(&Parameter::mayHaveGaps)))
    return nullptr;
  Job job = copyOf(primal, primal.roots[0]);
  if (!runPasses(job, {"return-result"})) return nullptr;
  runPasses(job, {"hoist-locals", "reverse"});
  if (savesInLoops(job.roots[0]) || !runPasses(job, {"join-sweeps"})) return nullptr;
  lowerForTarget(job);
  Function* joined = job.roots[0];
  joined->name = entry.name + "_both_sweeps";
  joined->takesTape = needsTape(*joined);
  return joined->takesTape ? nullptr : joined;
}

void compileFirstOrder(const Job& primal, CompiledEntry& compiled) {
  const Entry& entry = *compiled.entry;
  const std::string grad = entry.name + "_grad", vjp = entry.name + "_vjp";
  if (Function* standalone = compiled.mayChangeArguments ? nullptr : standaloneGradient(primal, entry)) {
    compiled.gradient = {standalone, nullptr};
  } else if (entry.isScalar) {
    const Job gradient = reverseOf(primal, true);
    compiled.gradient = compiled.pullback = finish(gradient, gradient.readsData ? grad : grad + ", like " + vjp + ",");
    if (!gradient.readsData) return;
  }
  if (entry.isScalar) primal.roots[0]->name = vjp;
  compiled.pullback = finish(reverseOf(primal, false), vjp);
}

// With its checks, which the user's own function lacks.
Function* valueAlone(const Job& primal, const Entry& entry) {
  Job job = copyOf(primal, primal.roots[0]);
  job.roots[0]->name = entry.name + "_value";
  runPasses(job, {"hoist-locals", "rewind-loops"});
  lowerForTarget(job);
  return job.roots[0];
}

// Sweeps that carry many directions, or none if that cannot be done. `widening` is the pass for it.
CompiledEntry::Pair wideSweeps(const Job& narrow, const std::string& name, bool reverses, llvm::StringRef widening) {
  Function* entry = narrow.roots[0];
  if (narrow.hasFailed || narrow.options.cuda || !narrow.options.batch || keepsOwnCotangents(entry)) return {};
  Diagnostics said; // most of it repeats what was said of the narrow sweeps
  Job job{narrow.module, said, narrow.options, {cloneWithCallees(narrow.module, entry)}};
  job.roots[0]->name = name;
  job.reversesOnce = true;
  if (!reverses) runPasses(job, {"rewind-loops"});
  else runPasses(job, {"lengthen-blocks", "decline-long-loops", "hoist-locals", "rewind-passive-loops", "reverse"});
  std::erase_if(said.all, [](const Diagnostic& each) { return each.level != Diagnostic::Error; });
  const bool isWide = runPasses(job, {widening});
  if (isWide) {
    runPasses(job, {"optimize", "unguard-products"});
    lowerForTarget(job);
  }
  for (const Diagnostic& each : said.all)
    if (!isWide || each.level == Diagnostic::Error) narrow.diagnostics.all.push_back(each);
  return isWide ? CompiledEntry::Pair{job.roots[0], reverses ? job.roots[1] : nullptr} : CompiledEntry::Pair();
}

CompiledEntry compile(Job whole, const Entry& entry) {
  checkWholeCall(whole, entry.function);
  const Job primal = prepare(whole, "ignore-pushforwards");
  CompiledEntry compiled{&entry};
  compiled.mayChangeArguments = !whole.hasFailed && mayWriteCallersReals(entry.function);
  if (entry.wantsValue) compiled.value = valueAlone(primal, entry);
  if (!entry.wantsVjp) return compiled;
  compileFirstOrder(primal, compiled);
  compiled.rereadsShards =
      anyReachableOp(primal.roots[0], [](const Op* op) { return op->is<Checkpoint, CustomRule>(); });
  const bool mayBeWide = llvm::none_of(entry.parameters, std::mem_fn(&Parameter::holdsViews));
  if (mayBeWide && entry.wantsJacobian && !entry.isScalar && !entry.givesShards)
    compiled.wideVjp = wideSweeps(primal, entry.name + "_rows", true, "widen-cotangents");
  if (!entry.wantsJvp && !entry.wantsHvp) return compiled;

  Job tangent = prepare(whole, "use-pushforwards");
  tangent.roots[0]->name = entry.name + "_tangent";
  runPasses(tangent, {"hoist-locals", "forward", "inline"});
  if (entry.wantsHvp) {
    runPasses(tangent, {"check"}); // now with the pushforward rules
    tangent.reversesOnce = true;
    compiled.hvp = finish(reverseOf(tangent, true), entry.name + "_hvp");
  }
  if (mayBeWide && entry.wantsHessian)
    compiled.wideHvp = wideSweeps(tangent, entry.name + "_curvature", true, "widen-tangents");
  if (mayBeWide && entry.wantsJacobian && !entry.isScalar)
    compiled.wideJvp = wideSweeps(tangent, entry.name + "_columns", false, "widen-tangents");
  if (entry.wantsJvp) {
    runPasses(tangent, {"rewind-loops"});
    lowerForTarget(tangent);
    compiled.jvp = tangent.roots[0];
  }
  return compiled;
}

} // namespace

std::vector<CompiledEntry> runPipeline(Module& module, const Interface& interface, Definitions& definitions,
                                       const PipelineOptions& options, Diagnostics& diagnostics) {
  InnerDerivatives inner(Job{module, diagnostics, options, {}, &definitions}, interface);
  std::vector<const Entry*> entries;
  for (const Entry& entry : llvm::concat<const Entry>(interface.entries, interface.gradients))
    entries.push_back(&entry);

  std::vector<CompiledEntry> compiled;
  for (; !entries.empty(); entries = inner.takeResiduals()) {
    Job job{module, diagnostics, options, {}, &inner};
    for (const Entry* entry : entries) job.roots.push_back(entry->function);
    for (Function* root : job.roots) inner.expandWithin(root);
    job.hasFailed = inner.hasFailed();
    linkRoots(job);
    for (const Entry* entry : entries) compiled.push_back(compile(job, *entry));
  }
  return diagnostics.hasErrors() ? std::vector<CompiledEntry>() : compiled;
}

} // namespace sgc
