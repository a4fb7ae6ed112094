#include "Frontend/Frontend.h"

#include "Frontend/Entries.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/WithColor.h>

#include <set>

namespace sgc {
using namespace clang;

namespace {

constexpr StringRef preludeFolder = "/shardgrad-prelude/";
constexpr std::pair<StringRef, StringRef> preludeFiles[] = {
#include "PreludeFiles.inc"
};

void report(const Diagnostics& diagnostics, DiagnosticsEngine& engine) {
  const auto say = [&](DiagnosticsEngine::Level level, const Location* location, StringRef message) {
    const SourceLocation where = SourceLocation::getFromRawEncoding(location ? location->frontendId : 0);
    engine.Report(where, engine.getCustomDiagID(level, "%0")) << message;
  };
  std::set<std::pair<unsigned, std::string>> said;
  for (const Diagnostic& diagnostic : diagnostics.all) {
    const Location* location = userLocation(diagnostic.location);
    if (!location) location = diagnostic.location;
    if (!said.emplace(location ? location->frontendId : 0, diagnostic.message).second) continue;
    say(std::array{DiagnosticsEngine::Error, DiagnosticsEngine::Warning, DiagnosticsEngine::Remark}[diagnostic.level],
        location, diagnostic.message);
    for (const Diagnostic::Note& note : diagnostic.notes)
      say(DiagnosticsEngine::Note, userLocation(note.location), note.message);
    // The outermost call is the tool's own, of the entry point.
    for (const Location* call = location; diagnostic.level == Diagnostic::Error && call;) {
      const StringRef callee = call->function;
      call = userLocation(call->caller);
      if (call && call->caller)
        say(DiagnosticsEngine::Note, call,
            callee.empty() ? "called from here" : "in '" + callee.str() + "', called from here");
    }
  }
}

class Consumer : public SemaConsumer {
public:
  explicit Consumer(llvm::function_ref<void(LoweredFile&)> compile) : compile(compile) {}

  void InitializeSema(Sema& current) override { sema = &current; }

  void HandleTranslationUnit(ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred()) return;
    // Never destroyed: the process is about to end, and freeing a large module takes a while.
    auto& file = *new LoweredFile;
    Unit unit(*sema, file.module, file.diagnostics);
    file.interface = lowerEntries(unit);
    SourceManager& sources = ast.getSourceManager();
    for (const auto& entry : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end()))
      if (!entry.first.getName().starts_with(preludeFolder))
        file.dependencies.push_back(entry.first.getFileEntry().tryGetRealPathName().str());
    if (!ast.getDiagnostics().hasErrorOccurred()) compile(file);
    report(file.diagnostics, ast.getDiagnostics());
  }

private:
  llvm::function_ref<void(LoweredFile&)> compile;
  Sema* sema = nullptr;
};

struct ConsumerFactory {
  llvm::function_ref<void(LoweredFile&)> compile;
  std::unique_ptr<ASTConsumer> newASTConsumer() const { return std::make_unique<Consumer>(compile); }
};

// Keeps only what affects parsing: a flag that only GCC knows would be an error.
void addParseFlags(ArrayRef<std::string> flags, std::vector<std::string>& kept) {
  static constexpr StringRef withValue[] = {"-I",      "-D",         "-U",       "-isystem",
                                            "-iquote", "-idirafter", "-include", "--sysroot"};
  for (const auto* flag = flags.begin(); flag != flags.end(); ++flag) {
    const StringRef text = *flag;
    const bool isNewerStandard = text.starts_with("-std=") && text.contains("++2");
    if (llvm::is_contained(withValue, text) && flag + 1 != flags.end()) kept.insert(kept.end(), {text.str(), *++flag});
    else if (text == "-fopenmp" || text.starts_with("-fopenmp=")) kept.emplace_back("-fopenmp=libomp");
    else if (isNewerStandard || text.ends_with("signed-char") ||
             llvm::any_of(withValue, [&](StringRef prefix) { return text.starts_with(prefix) && text != prefix; }))
      kept.push_back(*flag);
  }
}

} // namespace

bool withLoweredFile(const ParseOptions& options, llvm::function_ref<void(LoweredFile&)> compile) {
  std::vector<std::string> flags{"-xc++",         "-std=gnu++20",           "-w", "-ferror-limit=0", "-DSHARDGRAD_TOOL",
                                 "-resource-dir", SHARDGRAD_CLANG_RESOURCES};
  std::string folder = ".";
  if (!options.buildFolder.empty()) {
    std::string problem;
    const auto database = tooling::CompilationDatabase::loadFromDirectory(options.buildFolder, problem);
    if (!database) {
      llvm::WithColor::error(llvm::errs(), "shardgrad")
          << "cannot read a compile_commands.json in '" << options.buildFolder << "'\n";
      return false;
    }
    if (const auto commands = database->getCompileCommands(tooling::getAbsolutePath(options.source));
        !commands.empty()) {
      addParseFlags(commands.front().CommandLine, flags);
      folder = commands.front().Directory;
    }
  }
  addParseFlags(options.compilerFlags, flags);
  flags.insert(flags.end(), {"-idirafter", options.runtimeHeaders});
  for (const auto& [name, text] : preludeFiles) flags.insert(flags.end(), {"-include", (preludeFolder + name).str()});

  const tooling::FixedCompilationDatabase database(folder, flags);
  tooling::ClangTool tool(database, options.source);
  std::deque<std::string> paths; // the tool keeps only references
  for (const auto& [name, text] : preludeFiles)
    tool.mapVirtualFile(paths.emplace_back((preludeFolder + name).str()), text);
  tool.setPrintErrorMessage(false);
  ConsumerFactory factory{compile};
  return tool.run(tooling::newFrontendActionFactory(&factory).get()) == 0;
}

} // namespace sgc
