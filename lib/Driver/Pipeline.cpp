#include "Driver/Pipeline.h"

#include "AD/Forward.h"
#include "AD/Reverse.h"
#include "AD/SavedArrays.h"
#include "AD/TangentLives.h"
#include "Analysis/Activity.h"
#include "Analysis/Placement.h"
#include "IR/Clone.h"
#include "IR/Text.h"
#include "IR/Verifier.h"
#include "Parallel/Batch.h"
#include "Transforms/Transforms.h"

#include <llvm/ADT/SetVector.h>

namespace sgc {
namespace {

class Pipeline {
public:
  Pipeline(Module& module, const PipelineOptions& options, Diagnostics& diagnostics)
      : module(module), options(options), diagnostics(diagnostics) {}

  // Runs a pass on every function that `root` may call. Invalid IR is a fault of the tool, and never becomes code.
  void step(llvm::StringRef name, Function* root, llvm::function_ref<void(Function&)> pass) {
    for (Function* function : reachableFrom(root)) {
      if (diagnostics.hasErrors()) return;
      pass(*function);
      if (options.printIR) print(*function, llvm::errs() << "// after " << name << '\n');
      if (llvm::Error problem = verify(*function))
        diagnostics.error(function->location,
                          "internal error after '" + name.str() + "': " + llvm::toString(std::move(problem)));
    }
  }

  CompiledEntry compile(const Entry& entry) {
    Function* primal = prepare(entry, false);
    const Derivative gradient = reverse(primal, entry.isScalar);
    const Derivative pullback = gradient.readsData ? reverse(primal, false) : gradient;
    CompiledEntry compiled{&entry, {gradient.forward, gradient.backward}, {pullback.forward, pullback.backward}};
    compiled.rereadsShards = llvm::any_of(reachableFrom(primal), [](const Function* each) {
      return anyOp(each->body, [](const Op* op) { return op->is(Kind::Checkpoint) || op->has(Flag::CustomRule); });
    });
    if (!entry.wantsJvp && !entry.wantsHvp) return compiled;

    Function* tangent = forward(entry);
    if (entry.wantsHvp && !diagnostics.hasErrors()) {
      checkEntry(tangent, diagnostics); // now with the pushforward rules
      const Derivative second = reverse(tangent, true);
      compiled.hvp = {second.forward, second.backward};
    }
    if (!entry.wantsJvp || diagnostics.hasErrors()) return compiled;
    rewindEachPass(tangent);
    tidy(tangent);
    finish(compiled.jvp = tangent);
    return compiled;
  }

private:
  Function* prepare(const Entry& entry, bool isForward) {
    Function* primal = cloneWithCallees(module, entry.function);
    step("flatten", primal, [&](Function& f) {
      const bool choseMode = chooseMode(module, f, isForward);
      if (flattenNestedStages(module, f) || choseMode) optimize(module, f);
      if (removeGrowthMarks(module, f)) optimize(module, f);
    });
    step("contract", primal, [&](Function& f) {
      if (options.contract && raiseContractions(module, f, diagnostics)) optimize(module, f);
    });
    step("copy-rows", primal, [&](Function& f) {
      if (options.batch && copyReusedRows(module, f)) optimize(module, f);
    });
    step("hoist-locals", primal, [&](Function& f) { hoistLocals(module, f); });
    return primal;
  }

  Function* forward(const Entry& entry) {
    Function* tangent = prepare(entry, true);
    if (diagnostics.hasErrors()) return tangent;
    tangent->name = entry.name + "_tangent";
    addTangents(module, tangent, diagnostics);
    step("forward", tangent, [](Function&) {});
    if (!diagnostics.hasErrors()) inlineCalls(module, tangent, diagnostics);
    return tangent;
  }

  Derivative reverse(Function* primal, bool mayReadData) {
    if (diagnostics.hasErrors()) return {};
    const Derivative derivative =
        differentiate(module, cloneWithCallees(module, primal), {options.fuse, mayReadData}, diagnostics);
    saveInArrays(module, derivative);
    for (Function* half : {derivative.forward, derivative.backward}) {
      step("reverse", half, [](Function&) {});
      tidy(half);
    }
    finish({derivative.forward, derivative.backward});
    return derivative;
  }

  void tidy(Function* root) {
    step("totals", root, [&](Function& f) { addToOwnTotals(module, f); });
    step("optimize", root, [&](Function& f) { optimize(module, f); });
    step("separate", root, [&](Function& f) {
      if (separateIterations(module, f)) optimize(module, f);
    });
    step("math-strips", root, [&](Function& f) {
      if (options.batch && computeMathsByStrips(module, f)) optimize(module, f);
    });
    step("pool", root, [&](Function& f) { poolAllocations(module, f); });
  }

  // A stage that saves is batched together with its adjoint, so this takes both passes.
  void finish(llvm::ArrayRef<Function*> roots) {
    if (diagnostics.hasErrors()) return;
    llvm::SetVector<Function*> functions;
    for (Function* root : roots) functions.set_union(reachableFrom(root));
    const bool batched = options.batch && batchStages(module, functions.getArrayRef(), diagnostics);
    for (Function* root : roots) {
      step("batch", root, [&](Function& f) {
        if (removeSeeds(module, f) || batched) optimize(module, f);
        if (batched && joinAdjacentAccesses(module, f)) removeDeadCode(module, f);
      });
      step("sparse", root, [&](Function& f) { locateSparseAdditions(module, f, diagnostics); });
    }
  }

  Module& module;
  const PipelineOptions& options;
  Diagnostics& diagnostics;
};

} // namespace

void checkEntry(Function* entry, Diagnostics& diagnostics) {
  const PointsTo pointsTo(entry);
  Activity(pointsTo).check(diagnostics);
  checkPlacement(pointsTo, diagnostics);
}

std::vector<CompiledEntry> runPipeline(Module& module, const Interface& interface, const PipelineOptions& options,
                                       Diagnostics& diagnostics) {
  Pipeline pipeline(module, options, diagnostics);
  const auto roots =
      llvm::to_vector(llvm::map_range(interface.entries, [](const Entry& entry) { return entry.function; }));
  for (Function* root : roots) pipeline.step("lower", root, [](Function&) {});
  const std::size_t earlier = diagnostics.all.size();
  inlineCalls(module, roots, diagnostics);
  if (diagnostics.all.size() > earlier) return {};
  for (Function* root : roots) {
    // What follows decides by the whole call, so each entry point gets its own copies of what it calls.
    root->body = cloneWithCallees(module, root)->body;
    trackHeapMemory(module, root);
    chooseTotals(module, root);
    copyBorrowedLocals(module, root);
  }
  for (Function* root : roots) pipeline.step("inline", root, [](Function&) {});
  for (Function* root : roots) checkEntry(root, diagnostics);

  std::vector<CompiledEntry> compiled;
  for (const Entry& entry : interface.entries)
    if (!diagnostics.hasErrors()) compiled.push_back(pipeline.compile(entry));
  return diagnostics.hasErrors() ? std::vector<CompiledEntry>() : compiled;
}

} // namespace sgc
