#include "Driver/Driver.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/thread.h>

#include <filesystem>

namespace {

namespace cl = llvm::cl;

cl::OptionCategory category("Options");
cl::opt<std::string> source(cl::Positional, cl::Required, cl::desc("model.h [-- compiler flags]"), cl::cat(category));
cl::opt<std::string> output("o", cl::init("."), cl::value_desc("DIR"),
                            cl::desc("Where to write model.sg.h and model.sg.cpp"), cl::cat(category));
cl::opt<std::string>
    build("p", cl::value_desc("BUILD"),
          cl::desc("Take the compiler, its flags and the other files from BUILD/compile_commands.json"),
          cl::cat(category));
cl::list<std::string> with("with", cl::value_desc("FILE"), cl::desc("Look for definitions in this source file too"),
                           cl::cat(category));
cl::opt<std::string> compiler("compiler", cl::value_desc("CXX"),
                              cl::desc("The compiler that will build the output, if not $CXX or c++"),
                              cl::cat(category));
cl::opt<std::string> depfile("depfile", cl::value_desc("FILE"),
                             cl::desc("Write the files that were read, as a Make rule"), cl::cat(category));
cl::opt<std::string> manifest("manifest", cl::value_desc("FILE"),
                              cl::desc("List the wrappers that are needed, and leave unchanged outputs as they are"),
                              cl::cat(category));
cl::list<std::string> siblings("sibling", cl::value_desc("FILE"), cl::Hidden,
                               cl::desc("Another file of the program that is differentiated"), cl::cat(category));
cl::list<std::string> siblingOutputs("sibling-output", cl::value_desc("DIR"), cl::Hidden,
                                     cl::desc("The output folder of each --sibling"), cl::cat(category));
cl::opt<bool> python("python", cl::desc("Also write the C interface that Python calls"), cl::cat(category));
cl::opt<bool> checkIndices("check-indices", cl::desc("Throw where an index is outside its container, as --python does"),
                           cl::cat(category));
cl::opt<bool> cuda("cuda", cl::desc("Also write model.sg.cu, with which bodies run on a GPU"), cl::cat(category));
cl::opt<bool> report("report", cl::desc("Say what was lowered, fused, batched, made a matrix product or saved"),
                     cl::cat(category));
cl::opt<bool> noFuse("no-fuse", cl::desc("Save every element's intermediates, in place of fusing or recomputing"),
                     cl::cat(category));
cl::opt<bool> noContract("no-contract", cl::desc("Leave dot and matrix products as loops"), cl::cat(category));
cl::opt<bool> noBatch("no-batch", cl::desc("Run bodies, and <cmath> calls, one element at a time"), cl::cat(category));
cl::opt<bool> noRaise("no-raise", cl::desc("Never run an ordinary loop as a map_reduce"), cl::cat(category));
cl::opt<bool> noCheckpoint("no-checkpoint", cl::desc("Checkpoint only the loops that are marked"), cl::cat(category));
cl::opt<bool> eager("eager", cl::Hidden, cl::desc("Raise and checkpoint each loop that allows it, whatever its size"),
                    cl::cat(category));
cl::opt<unsigned> longestBlock("longest-block", cl::init(sgc::PipelineOptions().longestBlock), cl::value_desc("N"),
                               cl::desc("Split code of more than N operations into functions, which compile sooner"),
                               cl::cat(category));
cl::opt<bool> plain("O0", cl::desc("Write the plain adjoint, with every optional transform off"), cl::cat(category));
cl::opt<bool> lines("g", cl::desc("Add #line directives, so that debuggers and sanitizers show the model's lines"),
                    cl::cat(category));
cl::opt<bool> printIR("print-ir", cl::desc("Print the IR after each step"), cl::cat(category));

// The passes recurse over expressions and calls.
constexpr unsigned stackBytes = 1U << 29;

} // namespace

int main(int argc, char** argv) {
  const llvm::InitLLVM init(argc, argv);
  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "shardgrad " SHARDGRAD_VERSION "\n"; });
  cl::ParseCommandLineOptions(static_cast<int>(separator - argv), argv,
                              "Writes the derivatives of a C++ file's SG_DIFFERENTIABLE functions.\n");

  const std::filesystem::path executable = llvm::sys::fs::getMainExecutable(argv[0], &category);
  const std::filesystem::path prefix = executable.parent_path().parent_path();
  sgc::DriverOptions options{.parse = {source,
                                       compiler,
                                       {std::min(separator + 1, argv + argc), argv + argc},
                                       build,
                                       prefix / "include",
                                       prefix / SHARDGRAD_CLANG_RESOURCES,
                                       python || checkIndices},
                             .pipeline = {.fuse = !plain && !noFuse,
                                          .contract = !plain && !noContract,
                                          .batch = !plain && !noBatch,
                                          .raise = !plain && !noRaise,
                                          .checkpoint = !plain && !noCheckpoint,
                                          .tune = !plain,
                                          .eager = eager,
                                          .cuda = cuda,
                                          .longestBlock = longestBlock,
                                          .printIR = printIR},
                             .otherFiles = with,
                             .outputFolder = output,
                             .depfile = depfile,
                             .manifest = manifest,
                             .report = report,
                             .python = python,
                             .lineDirectives = lines};
  for (const auto [file, folder] : llvm::zip(siblings, siblingOutputs)) options.siblings.push_back({file, folder});
  bool succeeded = false;
  llvm::thread(std::optional(stackBytes), [&] { succeeded = sgc::differentiateFile(options); }).join();
  return succeeded ? 0 : 1;
}
