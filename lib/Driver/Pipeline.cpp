#include "Driver/Pipeline.h"

namespace sgc {
namespace {

void runAndOptimize(Job& job, llvm::ArrayRef<llvm::StringRef> names) {
  if (runPasses(job, names)) runPasses(job, {"optimize"});
}

// Differentiation changes functions in place.
Job copyOf(const Job& job, Function* entry) {
  Job copy = job;
  copy.roots = {cloneWithCallees(job.module, entry)};
  return copy;
}

Job prepare(const Job& whole, const Entry& entry, llvm::StringRef mode) {
  Job job = copyOf(whole, entry.function);
  runAndOptimize(job, {mode, "flatten-stages"});
  for (const llvm::StringRef name : {"remove-growth-marks", "contract", "copy-rows"}) runAndOptimize(job, name);
  runPasses(job, {"hoist-locals"});
  return job;
}

void lowerForTarget(Job& job) {
  runPasses(job, {"expand", "add-to-own-totals", "optimize", "make-kernels"});
  for (const llvm::StringRef name : {"split-loops", "vectorize-math"}) runAndOptimize(job, name);
  runPasses(job, {"pool"});
  runAndOptimize(job, {"batch", "remove-seeds"});
  if (runPasses(job, {"join-adjacent"})) runPasses(job, {"remove-dead-code"});
  runPasses(job, {"locate-sparse", "note-memory", "outline-long-blocks"});
}

Job reverseOf(const Job& primal, bool mayReadData) {
  Job job = copyOf(primal, primal.roots[0]);
  job.readsData = mayReadData;
  runPasses(job, {"reverse", "save-in-arrays"});
  lowerForTarget(job);
  return job;
}

CompiledEntry::Pair sweepsOf(const Job& job) { return {job.roots.front(), job.roots.back()}; }

CompiledEntry compile(Job whole, const Entry& entry) {
  // What follows decides by the whole call, so each entry point gets its own copies of what it calls.
  entry.function->body = cloneWithCallees(whole.module, entry.function)->body;
  whole.roots = {entry.function};
  runPasses(whole, {"close-calls", "track-heap", "choose-totals", "copy-borrowed-locals", "check", "watch-unions"});

  const Job primal = prepare(whole, entry, "ignore-pushforwards");
  const Job gradient = reverseOf(primal, entry.isScalar);
  primal.roots[0]->name = entry.name + "_vjp"; // if it needs sweeps of its own
  CompiledEntry compiled{&entry, sweepsOf(gradient),
                         sweepsOf(gradient.readsData ? reverseOf(primal, false) : gradient)};
  compiled.rereadsShards =
      anyReachableOp(primal.roots[0], [](const Op* op) { return op->is<Checkpoint, CustomRule>(); });
  if (!entry.wantsJvp && !entry.wantsHvp) return compiled;

  Job tangent = prepare(whole, entry, "use-pushforwards");
  tangent.roots[0]->name = entry.name + "_tangent";
  runPasses(tangent, {"forward", "inline"});
  if (entry.wantsHvp) {
    runPasses(tangent, {"check"}); // now with the pushforward rules
    compiled.hvp = sweepsOf(reverseOf(tangent, true));
  }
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
  Job job{module, diagnostics, options, {}, &definitions};
  for (const Entry& entry : interface.entries) job.roots.push_back(entry.function);
  runPasses(job, {"verify", "inline"});
  if (runPasses(job, {"link"})) runPasses(job, {"inline"});

  std::vector<CompiledEntry> compiled;
  for (const Entry& entry : interface.entries) compiled.push_back(compile(job, entry));
  return diagnostics.hasErrors() ? std::vector<CompiledEntry>() : compiled;
}

} // namespace sgc
