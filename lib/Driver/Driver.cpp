#include "Driver/Driver.h"

#include "Project/Project.h"
#include "Support/CppText.h"
#include "Support/Files.h"
#include "Target/Cpp/Checks.h"
#include "Target/Cpp/Statements.h"
#include "Target/Cuda/KernelFile.h"
#include "Target/Python/Bindings.h"

namespace sgc {
namespace {

namespace fs = std::filesystem;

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

class Generator {
public:
  Generator(const DriverOptions& options, LoweredFile& file)
      : options(options), file(file), folder(options.outputFolder), stem(fs::path(options.parse.source).stem()),
        names(outputNames()) {
    for (Entry& entry : file.interface.entries) entry.wantsValue = options.python;
  }

  std::vector<OutputFile> run(Offers offers) {
    std::string header = emitHeader(names, file.interface);
    std::vector<GeneratedHeader> headers{{folder / names.header, [&] { return header; }}};
    for (const Sibling& sibling : options.siblings)
      headers.push_back({sibling.output(".sg.h"), [&] { return headerOf(sibling); }});
    Project project(file, std::move(offers), Cache(folder / (stem + ".sg.cache"), options.parse, file.keysWithRules),
                    headers);
    const std::vector<CompiledEntry> compiled =
        runPipeline(file.module, file.interface, project, options.pipeline, file.diagnostics);
    if (!options.report)
      std::erase_if(file.diagnostics.all, [](const Diagnostic& each) { return each.level == Diagnostic::Remark; });
    const Bindings bindings = options.python ? file.interface.describeBindings() : Bindings();
    if (file.diagnostics.hasErrors()) return {};

    std::string source = emitSource(names, compiled, file.interface);
    std::vector<OtherFile> otherFiles = project.filesUsed();
    declareThunks(otherFiles, source);
    insertChecks(file.listAssumptions(), file.macros, names, header, source);
    if (file.strongDefinition && isIncludedByHeader()) {
      project.checkStrongDefinition();
      compileSourceWithHeader(stem + ".sg.cpp", header, source);
    }
    outputs = {{folder / names.header, header},
               {options.parse.generatedSource, withOwnLines(source, options.parse.generatedSource)}};
    if (options.pipeline.cuda) addKernels(compiled);
    if (options.python) addPythonFiles(compiled, bindings);
    const std::string targets = makefileTargets();
    addWrappers(otherFiles);
    if (!options.depfile.empty()) addDepfile(targets, project.dependencies());
    return std::move(outputs);
  }

private:
  // Empty after an error, which the sibling's own run reports too.
  std::string headerOf(const Sibling& sibling) const {
    DriverOptions its = options;
    its.parse.source = sibling.source;
    its.parse.generatedSource = sibling.output(".sg.cpp");
    its.outputFolder = sibling.outputFolder;
    std::string text;
    if (const auto command = llvm::expectedToStdOptional(findCompileCommand(its.parse)))
      withLoweredFile(its.parse, *command,
                      [&](LoweredFile& other) { text = emitHeader(Generator(its, other).names, other.interface); });
    return text;
  }

  // The file that the build compiles for a source.
  std::string compiledFor(const std::string& source) const {
    const auto sibling = std::ranges::find(options.siblings, source, &Sibling::source);
    return sibling == options.siblings.end() ? source : sibling->output(".sg.cpp");
  }

  std::string includePath(const fs::path& path, const fs::path& from) const {
    std::error_code ignored;
    const std::string spelled = fs::proximate(fs::absolute(path), from, ignored).string();
    if (spelled.find_first_of("\"\n\r") != std::string::npos)
      file.diagnostics.error(nullptr,
                             "the path '" + spelled +
                                 "' cannot be written in an #include; rename it without quotes or line breaks");
    return spelled;
  }

  // Python's bindings may be all that includes the generated header, so a source file will do for them.
  bool isIncludedByHeader() const {
    const auto isUndeclared = [](const Entry& entry) { return entry.header.empty(); };
    return !isCppSource(options.parse.source) || (options.python && llvm::any_of(file.interface.entries, isUndeclared));
  }

  OutputNames outputNames() const {
    OutputNames result{includePath(options.parse.source, folder), stem + ".sg.h", {}, options.lineDirectives};
    if (isIncludedByHeader()) {
      result.declarations = {result.source};
      return result;
    }
    for (const Entry& entry : file.interface.entries) {
      if (entry.header.empty())
        file.diagnostics.error(entry.function->location, "an entry point defined in a source file must be declared in "
                                                         "a header, for the generated header to include");
      else if (!llvm::is_contained(result.declarations, includePath(entry.header, folder)))
        result.declarations.push_back(includePath(entry.header, folder));
    }
    return result;
  }

  void addKernels(llvm::ArrayRef<CompiledEntry> compiled) {
    const fs::path path = folder / (stem + ".sg.cu");
    outputs.push_back({path, withOwnLines(emitKernels(names, compiled, file.interface), path.string())});
  }

  void addPythonFiles(llvm::ArrayRef<CompiledEntry> compiled, const Bindings& bindings) {
    const std::string description = emitPythonDescription(compiled, bindings);
    outputs.push_back({folder / (stem + ".sg.python.cpp"), emitPythonBindings(names, compiled, bindings, description)});
    outputs.push_back({folder / (stem + ".sg.python.json"), description});
  }

  void addWrappers(llvm::ArrayRef<OtherFile> files) {
    const fs::path wrappers = folder / (stem + ".sg.wrappers");
    std::string manifest;
    for (const OtherFile& other : files) {
      fs::path name = fs::path(other.path).filename();
      if (llvm::count_if(files, [&](const OtherFile& each) { return fs::path(each.path).filename() == name; }) > 1)
        name = shortHash(other.path) + "-" + name.string();
      outputs.push_back({wrappers / name, emitWrapper(other, includePath(other.path, wrappers))});
      if (other.thunks.empty()) continue;
      manifest += compiledFor(other.path) + "\n" + (wrappers / name).string() + "\n";
      if (options.manifest.empty() && !file.diagnostics.hasErrors())
        llvm::WithColor::note(llvm::errs(), "shardgrad")
            << "compile '" << (wrappers / name).string() << "' in place of '" << other.path << "'\n";
    }
    if (!options.manifest.empty()) outputs.push_back({options.manifest, manifest});
  }

  std::string makefileTargets() const {
    if (!options.manifest.empty()) return makefileWord(options.manifest);
    return llvm::join(llvm::map_range(outputs, [](const OutputFile& each) { return makefileWord(each.path); }), " ");
  }

  void addDepfile(const std::string& targets, std::vector<std::string> dependencies) {
    llvm::append_range(dependencies, file.dependencies);
    std::string rule = targets + ":";
    for (const std::string& path : std::set(dependencies.begin(), dependencies.end()))
      rule += " \\\n  " + makefileWord(path);
    // Before the manifest, which says that the run has finished.
    outputs.insert(outputs.begin(), {options.depfile, rule + "\n"});
  }

  const DriverOptions& options;
  LoweredFile& file;
  const fs::path folder;
  const std::string stem;
  const OutputNames names;
  std::vector<OutputFile> outputs;
};

bool isReadable(const std::string& path) {
  std::error_code problem;
  return fs::is_regular_file(path, problem) ||
         complain("cannot read '" + path + "': " + (problem ? problem.message() : "it is not a file"));
}

// The frontend moves to the folder that the compiler runs in.
DriverOptions withAbsolutePaths(DriverOptions options) {
  if (options.outputFolder.empty()) options.outputFolder = ".";
  for (std::string* path :
       {&options.parse.source, &options.parse.buildFolder, &options.outputFolder, &options.depfile, &options.manifest})
    if (!path->empty()) *path = absolutePath(*path);
  for (std::string& path : options.otherFiles) path = absolutePath(path);
  for (Sibling& each : options.siblings) each = {absolutePath(each.source), absolutePath(each.outputFolder)};
  options.parse.generatedSource = Sibling{options.parse.source, options.outputFolder}.output(".sg.cpp");
  return options;
}

} // namespace

bool differentiateFile(const DriverOptions& given) {
  if (!isReadable(given.parse.source) || !llvm::all_of(given.otherFiles, isReadable)) return false;
  const DriverOptions options = withAbsolutePaths(given);
  llvm::Expected<CompileCommand> command = findCompileCommand(options.parse);
  if (!command) return complain(command.takeError());
  Offers offers = collectOffers(options.parse, *command, options.otherFiles, options.siblings);

  std::vector<OutputFile> outputs;
  if (!withLoweredFile(options.parse, *command,
                       [&](LoweredFile& file) { outputs = Generator(options, file).run(std::move(offers)); }))
    return false;
  for (const OutputFile& output : outputs) {
    if (!options.manifest.empty() && output.path != options.manifest && readFile(output.path.string()) == output.text)
      continue;
    if (llvm::Error error = writeFile(output.path, output.text))
      return complain("cannot write " + llvm::toString(std::move(error)));
  }
  return true;
}

} // namespace sgc
