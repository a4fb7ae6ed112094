#include "Target/Cuda/KernelFile.h"

#include "Support/CppText.h"
#include "Target/Cpp/Lvalues.h"
#include "Target/Cpp/Statements.h"
#include "Target/Cuda/Launch.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

namespace sgc {
namespace {

using llvm::formatv;

std::string braced(llvm::ArrayRef<std::int64_t> numbers) {
  return formatv("{{{0}}", llvm::make_range(numbers.begin(), numbers.end()));
}

// The frontend has not seen CUDA's headers. A name that was changed to avoid a clash ends in _, or in _ and a number.
bool mayBeMacroOfCuda(llvm::StringRef word) {
  const bool isShouted = word.size() > 2 && llvm::none_of(word, llvm::isLower);
  return (word.starts_with("cuda") || isShouted) && !word.rtrim("0123456789").ends_with("_");
}

void writeBody(const Launch* launch, Names& names, llvm::raw_ostream& out) {
  std::string reals;
  for (const bool ofFloats : {false, true})
    if (llvm::any_of(launch->products, [&](const Launch::Product& each) { return each.ofFloats == ofFloats; }))
      reals += ofFloats ? ", float" : ", double";
  out << formatv("\nstruct {0}_body : Body<{1}, {2}, {3}, {4}{5}> {{\n", launch->name(), launch->sums,
                 launch->frameWords, launch->uses.size(), launch->passed, reals)
      << "  SG_DEVICE_INLINE static bool step(Tape& tape, std::size_t step, void* frame, std::size_t element, "
         "[[maybe_unused]] const Arguments& given) {\n"
      << "    return " << names.of(launch->function) << "(tape, step, frame, element, array_origin()";
  for (const std::size_t k : llvm::seq(launch->uses.size())) out << ", given.window(" << k << ")";
  for (const auto [k, input] : llvm::enumerate(launch->inputs().take_front(launch->passed)))
    out << ", given.input<" << spell(input->type) << ">(" << k << ")";
  out << ");\n  }\n};\n";
}

void writeTables(const Launch* launch, llvm::raw_ostream& out) {
  out << formatv("constexpr std::array<Kernel::Use, {0}> {1}_uses{{{{\n", launch->uses.size(), launch->name());
  for (const Launch::Use& use : launch->uses)
    out << formatv("  {{Kernel::Use::{0}, {1}, {2}, {3}},\n", nameOf(use.kind), use.input, use.scalarSize,
                   use.itemSize);
  out << formatv("}};\nconstexpr std::array<Kernel::Contraction, {0}> {1}_products{{{{\n", launch->products.size(),
                 launch->name());
  for (const Launch::Product& each : launch->products)
    out << formatv("  {{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}},\n", each.counts[0], each.counts[1],
                   braced(each.target), braced(each.left), braced(each.right), each.ofFloats, each.orZero,
                   each.followsDirectly);
  out << "}};\n";
}

void writeKernel(const Launch* launch, llvm::raw_ostream& out) {
  using enum RuntimeFunction;
  const Block* body = launch->function->body;
  const auto calls = [&](RuntimeFunction function) {
    return anyOp(body, [&](const Op* op) { return isCallOf(op, {function}); });
  };
  const Location* where = userLocation(launch->location);
  const std::string place =
      where ? (llvm::sys::path::filename(where->file) + ":" + llvm::Twine(where->line)).str() : "a stage";
  out << formatv("extern const Kernel {0}{{\n  .code = code_of<{0}_body>, .place = {1}, .uses = {0}_uses, .products = "
                 "{0}_products,\n"
                 "  .passed = {2}, .frame_words = {3}, .has_stack = {4}, .has_heap = {5}, .finds_windows = {6}, "
                 ".adds_by_thread = {7}};\n",
                 launch->name(), stringLiteral(place), launch->passed, launch->frameWords,
                 containsOp<TapeTransfer>(body), calls(allocate), calls(find), calls(add));
}

} // namespace

std::string emitKernels(const OutputNames& names, llvm::ArrayRef<CompiledEntry> entries, const Interface& interface) {
  const std::vector<const Launch*> launches = launchesIn(functionsOf(entries));
  std::string text;
  llvm::raw_string_ostream out(text);
  writeBanner(names, out);
  if (launches.empty()) return text + "// No body runs on a GPU.\n";
  const std::string scope = "shardgrad::detail::kernel::" + scopeFor(names, entries);
  out << "#include <shardgrad/cuda/kernels.h>\n\nSG_BEGIN_KERNELS\nnamespace " << scope << " {\nnamespace {\n\n";
  const auto functions = llvm::map_to_vector(launches, [](const Launch* each) { return each->function; });
  const auto isReserved = [&](llvm::StringRef word) { return interface.isReserved(word) || mayBeMacroOfCuda(word); };
  Names given = emitFunctions(functions, {isReserved, names.hasLineDirectives, "SG_DEVICE_INLINE "}, out);
  for (const Launch* launch : launches) writeBody(launch, given, out), writeTables(launch, out);
  out << "\n} // namespace\n\nBackend& backend() { return cuda_backend(); }\n\n";
  for (const Launch* launch : launches) writeKernel(launch, out);
  out << "\n} // namespace " << scope << "\nSG_END_KERNELS\n";
  return text;
}

} // namespace sgc
