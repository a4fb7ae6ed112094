// Reads IR, runs the named passes on it and prints the result, for tests of one pass at a time.
#include "AD/Forward.h"
#include "AD/Reverse.h"
#include "Driver/Pipeline.h"
#include "IR/Text.h"
#include "IR/Verifier.h"
#include "Parallel/Batch.h"
#include "Transforms/Transforms.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>

namespace {

namespace cl = llvm::cl;
using namespace sgc;

cl::OptionCategory category("Options");
cl::opt<std::string> input(cl::Positional, cl::init("-"), cl::desc("file"), cl::cat(category));
cl::list<std::string> passes("passes", cl::CommaSeparated, cl::desc("The passes to run, in order"), cl::cat(category));

using Pass = std::function<void(Module&, Function&, Diagnostics&)>;

Pass quiet(auto pass) {
  return [=](Module& module, Function& function, Diagnostics&) { pass(module, function); };
}

const std::map<std::string, Pass> passesByName{
    {"promote", quiet(promoteLocals)},
    {"simplify", quiet(simplify)},
    {"hoist", quiet(hoistInvariants)},
    {"dce", quiet(removeDeadCode)},
    {"scope-allocations", quiet(scopeAllocations)},
    {"idle-guards", quiet(removeIdleGuards)},
    {"track-heap",
     [](Module& module, Function& function, Diagnostics&) {
       if (function.isEntry) trackHeapMemory(module, &function);
     }},
    {"optimize", quiet(optimize)},
    {"flatten", quiet(flattenNestedStages)},
    {"hoist-locals", quiet(hoistLocals)},
    {"copy-rows", quiet(copyReusedRows)},
    {"separate", quiet(separateIterations)},
    {"math-strips", quiet(computeMathsByStrips)},
    {"contract", raiseContractions},
    {"pool", quiet(poolAllocations)},
    {"batch",
     [](Module& module, Function& function, Diagnostics& diagnostics) { batchStages(module, &function, diagnostics); }},
    {"sparse", locateSparseAdditions},
    {"inline",
     [](Module& module, Function& function, Diagnostics& diagnostics) { inlineCalls(module, &function, diagnostics); }},
    {"check",
     [](Module&, Function& function, Diagnostics& diagnostics) {
       if (function.isEntry) checkEntry(&function, diagnostics);
     }},
    {"forward",
     [](Module& module, Function& function, Diagnostics& diagnostics) {
       if (function.isEntry) addTangents(module, &function, diagnostics);
     }},
    {"reverse",
     [](Module& module, Function& function, Diagnostics& diagnostics) {
       if (function.isEntry) differentiate(module, &function, {}, diagnostics);
     }},
};

} // namespace

int main(int argc, char** argv) {
  const llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Runs passes on shardgrad's IR.\n");
  const llvm::ExitOnError orExit("error: ");
  const auto text = orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFileOrSTDIN(input)));

  Module module;
  Diagnostics diagnostics;
  const auto verifyAll = [&] {
    for (const Function* function : module.functions) orExit(verify(*function));
  };
  orExit(parse(text->getBuffer(), input, module));
  verifyAll();
  for (const std::string& name : passes) {
    if (!passesByName.contains(name)) orExit(llvm::createStringError("there is no pass '" + name + "'"));
    for (Function* function : std::vector(module.functions)) passesByName.at(name)(module, *function, diagnostics);
    verifyAll();
  }
  for (const Diagnostic& each : diagnostics.all)
    llvm::errs() << input << ':' << (each.location ? each.location->line : 0)
                 << std::array{": error: ", ": warning: ", ": remark: "}[each.level] << each.message << '\n';
  for (const Function* function : module.functions) print(*function, llvm::outs());
  return diagnostics.hasErrors() ? 1 : 0;
}
