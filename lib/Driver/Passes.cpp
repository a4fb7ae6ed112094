#include "Driver/Passes.h"

#include "AD/DetachSolvers.h"
#include "AD/Directions/ManyDirections.h"
#include "AD/Directions/UnguardProducts.h"
#include "AD/Forward/Forward.h"
#include "AD/Forward/TangentLifetimes.h"
#include "AD/LongLoops/MarkLongLoops.h"
#include "AD/Reverse/JoinSweeps.h"
#include "AD/Reverse/Reverse.h"
#include "AD/Reverse/SavedBytes.h"
#include "AD/WatchZeroValues.h"
#include "Analysis/Blame.h"
#include "Analysis/LostDerivatives.h"
#include "Analysis/Placement.h"
#include "IR/Text.h"
#include "IR/Verifier.h"
#include "Link/Passes.h"
#include "Target/Cpp/OutlineLongBlocks.h"
#include "Target/Cuda/Passes.h"
#include "Target/Simd/Passes.h"
#include "Transforms/Passes.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

// A pass takes the module and its subject, and the diagnostics if it has anything to say. One that returns nothing
// always changes something.
bool apply(auto pass, Job& job, auto&& subject) {
  const auto call = [&] {
    if constexpr (requires { pass(job.module, subject); }) return pass(job.module, subject);
    else return pass(job.module, subject, job.diagnostics);
  };
  if constexpr (std::is_void_v<decltype(call())>) return call(), true;
  else return call();
}

auto eachFunction(auto pass) {
  return
      [=](Job& job) { return llvm::count_if(job.functions(), [&](Function* f) { return apply(pass, job, *f); }) > 0; };
}

auto eachEntry(auto pass) {
  return [=](Job& job) {
    return llvm::count_if(job.roots, [&](Function* f) { return f->isEntry && apply(pass, job, f); }) > 0;
  };
}

auto allTogether(auto pass) {
  return [=](Job& job) { return apply(pass, job, job.functions()); };
}

bool check(Module& module, Function* entry, Diagnostics& diagnostics) {
  const PointsTo pointsTo(entry);
  checkForLostDerivatives(pointsTo, Activity(pointsTo), diagnostics);
  checkPlacement(pointsTo, diagnostics);
  if (diagnostics.hasErrors()) blameUsersCalls(module, entry, diagnostics);
  return false;
}

bool link(Job& job) {
  return eachEntry([&](Module& module, Function* entry) {
    return linkCalls(module, entry, *job.definitions, job.diagnostics);
  })(job);
}

bool reverse(Job& job) {
  const ReverseOptions options{job.options.fuse, std::exchange(job.readsData, false), !job.reversesOnce};
  for (Function* entry : std::vector(job.roots)) {
    if (!entry->isEntry) continue;
    const Derivative derivative = differentiate(job.module, entry, options, job.diagnostics);
    job.roots.push_back(derivative.backward);
    job.readsData |= derivative.readsData;
  }
  return true;
}

// A GPU gains nothing from a stage that stays on one thread.
bool raiseByOptions(Job& job) {
  return !job.options.cuda && eachEntry([&](Module& module, Function* entry) {
    return raiseLoops(module, entry, job.options.eager, job.diagnostics);
  })(job);
}

// On a GPU, each block of a sum is a block of threads.
bool lengthenByOptions(Job& job) { return !job.options.cuda && eachEntry(lengthenBlocks)(job); }

// A kernel's threads would add to the same places at once.
bool fuseTakesByOptions(Job& job) { return !job.options.cuda && eachEntry(fuseTakes)(job); }
bool fuseScattersByOptions(Job& job) { return !job.options.cuda && eachEntry(fuseScatters)(job); }

bool markByOptions(Job& job) {
  return eachEntry([&](Module& module, Function* entry) {
    return markLongLoops(module, entry, {job.options.fuse, job.readsData}, job.options.eager, job.diagnostics);
  })(job);
}

bool declineByOptions(Job& job) {
  return eachEntry([&](Module& module, Function* entry) {
    return declineLongLoops(module, entry, {job.options.fuse, job.readsData});
  })(job);
}

bool joinRoots(Job& job) {
  if (!joinSweeps(job.module, job.roots.front(), job.roots.back())) return false;
  job.roots.pop_back();
  return true;
}

bool reportSaved(Job& job) {
  reportSavedBytes(job.module, job.functions(), job.title, job.diagnostics);
  return false;
}

bool flattenByOptions(Job& job) {
  return eachFunction([&](Module& module, Function& f) { return flattenNestedStages(module, f, job.options.cuda); })(
      job);
}

bool splitByOptions(Job& job) {
  return eachFunction([&](Module& module, Function& f) { return splitLoops(module, f, job.options.batch); })(job);
}

bool outlineByOptions(Job& job) {
  return eachFunction(
      [&](Module& module, Function& f) { return outlineLongBlocks(module, f, job.options.longestBlock); })(job);
}

// With all the functions that they name, so that it reads back. llvm's split-file takes the dumps apart.
void printAfter(llvm::StringRef name, const Job& job) {
  static int dumps = 0;
  llvm::errs() << "//--- " << ++dumps << "-after-" << name << ".ir\n";
  llvm::SetVector<const Function*> functions(job.roots.begin(), job.roots.end());
  for (std::size_t next = 0; next < functions.size(); ++next) {
    print(*functions[next], llvm::errs());
    walk(functions[next]->body, [&](const Op* op) {
      if (op->referencedFunction()) functions.insert(op->referencedFunction());
    });
  }
}

void verifyAfter(llvm::StringRef name, const Job& job) {
  if (job.options.printIR) printAfter(name, job);
  for (const Function* function : job.functions()) {
    if (llvm::Error problem = verify(*function))
      job.diagnostics.error(function->location,
                            "internal error after '" + name.str() + "': " + llvm::toString(std::move(problem)));
  }
}

} // namespace

std::vector<Function*> Job::functions() const {
  llvm::SetVector<Function*, std::vector<Function*>> all;
  for (Function* root : roots) all.set_union(reachableFrom(root));
  return all.takeVector();
}

llvm::ArrayRef<Pass> allPasses() {
  static const Pass passes[] = {
      {"verify", [](Job&) { return true; }},
      {"check", eachEntry(check)},

      {"inline", [](Job& job) { return apply(inlineCalls, job, job.roots); }},
      {"link", link},
      {"close-calls", eachEntry(closeCalls)},
      {"promote", eachFunction(promoteLocals)},
      {"simplify", eachFunction(simplify)},
      {"remove-idle-guards", eachFunction(removeIdleGuards)},
      {"remove-late-writes", eachFunction(removeLateWrites)},
      {"remove-dead-code", eachFunction(removeDeadCode)},
      {"hoist-invariants", eachFunction(hoistInvariants)},
      {"hoist-checks", eachFunction(hoistChecks)},
      {"scope-allocations", eachFunction(scopeAllocations)},
      {"optimize", eachFunction(optimize)},

      {"open-teams", eachFunction(openTeams)},
      {"choose-messages", eachEntry(chooseMessages)},
      {"track-heap", eachEntry(trackHeapMemory)},
      {"choose-totals", eachEntry(chooseTotals)},
      {"copy-borrowed-locals", eachEntry(copyBorrowedLocals)},
      {"remove-keeps", eachEntry(removeIdleKeeps)},
      {"watch-unions", eachEntry(watchUnions)},
      {"detach-solvers", eachEntry(detachSolvers)},
      {"watch-zero-values", eachEntry(watchZeroValues)},
      {"use-pushforwards", eachFunction([](Module& module, Function& f) { return chooseMode(module, f, true); })},
      {"ignore-pushforwards", eachFunction([](Module& module, Function& f) { return chooseMode(module, f, false); })},
      {"flatten-stages", flattenByOptions},
      {"hoist-checks-from-bodies", eachEntry(hoistChecksFromBodies)},
      {"remove-growth-marks", eachFunction(removeGrowthMarks)},
      {"raise-loops", raiseByOptions, &PipelineOptions::raise},
      {"contract", eachFunction(raiseContractions), &PipelineOptions::contract},
      {"hoist-products", eachFunction(hoistProducts), &PipelineOptions::contract},
      {"copy-rows", eachFunction(copyReusedRows), &PipelineOptions::batch},
      {"hoist-locals", eachFunction(hoistLocals)},
      {"fuse-takes", fuseTakesByOptions, &PipelineOptions::fuse},
      {"fuse-scatters", fuseScattersByOptions, &PipelineOptions::fuse},
      {"lengthen-blocks", lengthenByOptions},

      {"forward", eachEntry(addTangents)},
      {"rewind-loops", eachEntry([](Module&, Function* entry) { rewindEachIteration(entry); })},
      {"rewind-passive-loops", eachEntry([](Module&, Function* entry) { return rewindPassiveLoops(entry); })},
      {"mark-long-loops", markByOptions, &PipelineOptions::checkpoint},
      {"decline-long-loops", declineByOptions},
      {"return-result", eachEntry(returnResult), &PipelineOptions::tune},
      {"reverse", reverse},
      {"widen-tangents", [](Job& job) { return apply(widenTangents, job, job.roots); }},
      {"widen-cotangents", [](Job& job) { return apply(widenCotangents, job, job.roots); }},
      {"unguard-products", eachFunction(unguardProducts), &PipelineOptions::tune},
      {"report-saved", reportSaved},
      {"join-sweeps", joinRoots},
      {"save-in-arrays", allTogether(saveInArrays), &PipelineOptions::tune},

      {"expand", eachFunction(expandOps)},
      {"add-to-own-totals", eachFunction(addToOwnTotals)},
      {"make-kernels", allTogether(makeKernels), &PipelineOptions::cuda},
      {"join-products", eachFunction(joinProducts), &PipelineOptions::contract},
      {"split-loops", splitByOptions, &PipelineOptions::tune},
      {"vectorize-math", eachFunction(vectorizeMath), &PipelineOptions::batch},
      {"pool", eachFunction(poolAllocations), &PipelineOptions::tune},
      {"batch", allTogether(batchStages), &PipelineOptions::batch},
      {"look-ahead", eachFunction(lookAhead), &PipelineOptions::tune},
      {"remove-seeds", eachFunction(removeSeeds)},
      {"join-adjacent", eachFunction(joinAdjacentAccesses)},
      {"locate-sparse", eachFunction(locateSparseAdditions), &PipelineOptions::tune},
      {"join-rows", eachFunction(joinRows)},
      {"join-elements", allTogether(joinElements)},
      {"note-memory", allTogether(noteMemory), &PipelineOptions::cuda},
      {"outline-long-blocks", outlineByOptions},
  };
  return passes;
}

bool runPasses(Job& job, llvm::ArrayRef<llvm::StringRef> names) {
  bool changed = false;
  for (const llvm::StringRef name : names) {
    if (job.hasFailed) break;
    const std::size_t earlier = job.diagnostics.errorCount();
    const Pass* pass = llvm::find_if(allPasses(), [&](const Pass& each) { return each.name == name; });
    if (pass == allPasses().end()) job.diagnostics.error(nullptr, "there is no pass '" + name.str() + "'");
    else if ((!pass->option || job.options.*pass->option) && pass->run(job)) {
      changed = true;
      if (job.diagnostics.errorCount() == earlier) verifyAfter(name, job);
    }
    job.hasFailed = job.diagnostics.errorCount() > earlier;
  }
  return changed;
}

} // namespace sgc
