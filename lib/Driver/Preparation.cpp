#include "Driver/Preparation.h"

#include "Ops/Calls.h"

namespace sgc {

void runAndOptimize(Job& job, llvm::ArrayRef<llvm::StringRef> names) {
  if (runPasses(job, names)) runPasses(job, {"optimize"});
}

Job copyOf(const Job& job, Function* entry) {
  Job copy = job;
  copy.roots = {cloneWithCallees(job.module, entry)};
  return copy;
}

void linkRoots(Job& job) {
  runPasses(job, {"verify", "inline"});
  if (runPasses(job, {"link"})) runPasses(job, {"inline"});
}

void checkWholeCall(Job& job, Function* entry) {
  entry->body = cloneWithCallees(job.module, entry)->body;
  job.roots = {entry};
  runAndOptimize(job, {"open-teams", "choose-messages"});
  runPasses(job, {"close-calls", "remove-keeps", "track-heap", "choose-totals", "copy-borrowed-locals", "check",
                  "watch-unions"});
  runAndOptimize(job, {"fuse-takes", "fuse-scatters"});
  runPasses(job, {"detach-solvers", "watch-zero-values"});
}

Job prepare(const Job& checked, llvm::StringRef mode) {
  Job job = copyOf(checked, checked.roots[0]);
  runAndOptimize(job, {mode, "flatten-stages"});
  runPasses(job, {"hoist-checks-from-bodies"});
  for (const llvm::StringRef name : {"remove-growth-marks", "raise-loops", "contract", "hoist-products", "copy-rows"})
    runAndOptimize(job, name);
  return job;
}

} // namespace sgc
