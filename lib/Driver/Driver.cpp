#include "Driver/Driver.h"

#include "Target/Cpp/Checks.h"
#include "Target/Cpp/Statements.h"
#include "Target/Python/Bindings.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/WithColor.h>

#include <filesystem>

namespace sgc {
namespace {

namespace fs = std::filesystem;

bool complain(const llvm::Twine& message) {
  llvm::WithColor::error(llvm::errs(), "shardgrad") << message << '\n';
  return false;
}

std::string makefileWord(const fs::path& path) {
  std::string word;
  for (const char c : fs::absolute(path).lexically_normal().string()) {
    if (c == ' ' || c == '#') word += '\\';
    if (c == '$') word += '$';
    word += c;
  }
  return word;
}

struct OutputFile {
  fs::path path;
  std::string text;
};

std::vector<OutputFile> generate(const DriverOptions& options, LoweredFile& file) {
  const fs::path source = options.parse.source, folder = options.outputFolder;
  const std::vector<CompiledEntry> compiled =
      runPipeline(file.module, file.interface, *file.definitions, options.pipeline, file.diagnostics);
  if (!options.report)
    std::erase_if(file.diagnostics.all, [](const Diagnostic& each) { return each.level == Diagnostic::Remark; });

  const auto fromOutput = [&](const fs::path& path) {
    std::error_code ignored;
    const std::string spelled = fs::proximate(fs::absolute(path), fs::absolute(folder), ignored).string();
    if (spelled.find_first_of("\"\n\r") != std::string::npos)
      file.diagnostics.error(nullptr,
                             "the path '" + spelled +
                                 "' cannot be written in an #include; rename it without quotes or line breaks");
    return spelled;
  };
  const std::string stem = source.stem().string();
  OutputNames names{fromOutput(source), stem + ".sg.h", {}, options.lineDirectives};
  if (!llvm::is_contained({".cpp", ".cc", ".cxx", ".C"}, source.extension())) names.declarations = {names.source};
  else
    for (const Entry& entry : file.interface.entries) {
      if (entry.header.empty())
        file.diagnostics.error(entry.function->location, "an entry point defined in a source file must be declared in "
                                                         "a header, for the generated header to include");
      else if (!llvm::is_contained(names.declarations, fromOutput(entry.header)))
        names.declarations.push_back(fromOutput(entry.header));
    }
  const Bindings bindings = options.python ? file.interface.describeBindings() : Bindings();
  if (file.diagnostics.hasErrors()) return {};

  std::vector<OutputFile> outputs{{folder / names.header, emitHeader(names, compiled)},
                                  {options.parse.generatedSource, emitSource(names, compiled, file.interface)}};
  insertChecks(file.listAssumptions(), file.macros, names, outputs[0].text, outputs[1].text);
  outputs[1].text = withOwnLines(outputs[1].text, options.parse.generatedSource);
  if (options.python) {
    const std::string description = emitPythonDescription(compiled, bindings);
    outputs.push_back({folder / (stem + ".sg.python.cpp"), emitPythonBindings(names, compiled, bindings, description)});
    outputs.push_back({folder / (stem + ".sg.python.json"), description});
  }
  if (options.depfile.empty()) return outputs;
  std::string rule;
  for (const OutputFile& output : outputs) rule += makefileWord(output.path) + (&output == &outputs.back() ? ":" : " ");
  llvm::sort(file.dependencies);
  for (const std::string& dependency : file.dependencies) rule += " \\\n  " + makefileWord(dependency);
  outputs.push_back({options.depfile, rule + "\n"});
  return outputs;
}

} // namespace

bool differentiateFile(const DriverOptions& options) {
  std::error_code problem;
  if (!fs::is_regular_file(options.parse.source, problem))
    return complain("cannot read '" + options.parse.source +
                    "': " + (problem ? problem.message() : "it is not a file"));
  // The frontend moves to the folder that the compiler runs in.
  DriverOptions absolute = options;
  if (absolute.outputFolder.empty()) absolute.outputFolder = ".";
  for (std::string* path : {&absolute.parse.source, &absolute.outputFolder, &absolute.depfile})
    if (!path->empty()) *path = fs::absolute(*path).lexically_normal().string();
  absolute.parse.generatedSource =
      fs::path(absolute.outputFolder) / (fs::path(absolute.parse.source).stem().string() + ".sg.cpp");

  std::vector<OutputFile> outputs;
  if (!withLoweredFile(absolute.parse, [&](LoweredFile& file) { outputs = generate(absolute, file); })) return false;
  for (const OutputFile& output : outputs) {
    fs::create_directories(output.path.parent_path(), problem);
    llvm::Error error = llvm::writeToOutput(output.path.string(), [&](llvm::raw_ostream& out) {
      out << output.text;
      return llvm::Error::success();
    });
    if (error) return complain("cannot write " + llvm::toString(std::move(error)));
  }
  return true;
}

} // namespace sgc
