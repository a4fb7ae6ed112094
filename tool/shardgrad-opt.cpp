// Reads IR, runs the named passes on it and prints the result, for tests of one pass at a time.
#include "Driver/Passes.h"
#include "IR/Text.h"
#include "IR/Verifier.h"
#include "Ops/Calls.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>

namespace {

namespace cl = llvm::cl;
using namespace sgc;

cl::OptionCategory category("Options");
cl::opt<std::string> input(cl::Positional, cl::init("-"), cl::desc("file"), cl::cat(category));
cl::list<std::string> passes("passes", cl::CommaSeparated, cl::desc("The passes to run, in order"), cl::cat(category));
cl::opt<unsigned> longestBlock("longest-block", cl::init(PipelineOptions().longestBlock), cl::desc("As for shardgrad"),
                               cl::cat(category));
cl::opt<bool> cuda("cuda", cl::desc("As for shardgrad"), cl::cat(category));
cl::opt<bool> eager("eager", cl::desc("As for shardgrad"), cl::cat(category));
cl::opt<bool> list("list-passes", cl::desc("Print the name of each pass"), cl::cat(category));

// Those of the input's own `exports` ops.
class ListedDefinitions final : public Definitions {
public:
  explicit ListedDefinitions(const Module& module) {
    for (const Function* function : module.functions)
      walkEach<Exports>(function->body, [&](const Exports* op) { llvm::append_range(all, op->definitions); });
  }

  std::vector<Definition> find(const Symbol& symbol, Search /*search*/) override {
    std::vector<Definition> found;
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Definition& each) { return each.key == symbol.key; });
    return found;
  }

private:
  std::vector<Definition> all;
};

} // namespace

int main(int argc, char** argv) {
  const llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Runs passes on shardgrad's IR.\n");
  if (list) {
    for (const Pass& pass : allPasses()) llvm::outs() << pass.name << '\n';
    return 0;
  }
  const llvm::ExitOnError orExit("error: ");
  const auto text = orExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFileOrSTDIN(input)));

  Module module;
  Diagnostics diagnostics;
  orExit(parse(text->getBuffer(), input, module));
  for (const Function* function : module.functions) orExit(verify(*function));
  PipelineOptions options{.cuda = cuda, .longestBlock = longestBlock};
  options.eager = eager;
  ListedDefinitions definitions(module);
  Job job{module, diagnostics, options, module.functions, &definitions};
  runPasses(job, std::vector<llvm::StringRef>(passes.begin(), passes.end()));
  for (const Diagnostic& each : diagnostics.all)
    llvm::errs() << input << ':' << (each.location ? each.location->line : 0)
                 << std::array{": error: ", ": warning: ", ": remark: "}[each.level] << each.message << '\n';
  for (const Function* function : module.functions) print(*function, llvm::outs());
  return diagnostics.hasErrors() ? 1 : 0;
}
