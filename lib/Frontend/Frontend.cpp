#include "Frontend/Frontend.h"

#include "Frontend/Assumptions/LayoutUses.h"
#include "Frontend/Compiler/ClangInvocation.h"
#include "Frontend/Compiler/CompilerMacros.h"
#include "Frontend/Compiler/SourceReadOnce.h"
#include "Frontend/Compiler/TailPadding.h"
#include "Frontend/Interface/Entries.h"
#include "Frontend/Lowering/Exports.h"
#include "Support/CppText.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/WithColor.h>

#include <set>

namespace sgc {
using namespace clang;

namespace {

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

// One reading of the source.
struct Attempt {
  const CompileCommand& command;
  Compiler* compiler; // null if Clang stands in for it
  llvm::function_ref<void(LoweredFile&)> compile;
  // Libraries get the real compiler's macros, unless one then uses an extension that Clang lacks.
  bool givesLibrariesRealMacros = true;
  bool isAbandoned = false;
  bool hasParsed = false;
};

// Abandons the attempt, silently, if the first error of parsing is in a library.
class LibraryErrorTrap : public DiagnosticConsumer {
public:
  LibraryErrorTrap(std::unique_ptr<DiagnosticConsumer> printer, const FileOwners& owners, Attempt& attempt)
      : printer(std::move(printer)), owners(owners), attempt(attempt) {}

  void EndSourceFile() override { printer->EndSourceFile(); }
  void HandleDiagnostic(DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    attempt.isAbandoned |= !attempt.hasParsed && NumErrors == 0 && level >= DiagnosticsEngine::Error &&
                           diagnostic.getLocation().isValid() && owners.of(diagnostic.getLocation()) == Owner::Library;
    if (attempt.isAbandoned) return;
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    printer->HandleDiagnostic(level, diagnostic);
  }

private:
  std::unique_ptr<DiagnosticConsumer> printer;
  const FileOwners& owners;
  Attempt& attempt;
};

Assumption orderOfArguments(const Unit& unit) {
  const std::string runsBackward = "defined(__x86_64__) && !defined(__clang__)";
  return {Assumption::Condition, Assumption::AfterSource,
          unit.argumentsRunBackward ? runsBackward : "!(" + runsBackward + ")",
          "the order of the arguments at " + llvm::sys::path::filename(unit.orderMattersAt->file).str() + ":" +
              std::to_string(unit.orderMattersAt->line)};
}

class OwnDefinitions final : public Definitions {
public:
  OwnDefinitions(Unit& unit, const MacroUses& macros) : unit(unit), macros(macros) { describeTypes(); }

  std::vector<Definition> find(const Symbol& symbol, Search /*search*/) override {
    std::vector<Definition> found = lowerDefinitions(unit, symbol);
    describeTypes();
    return found;
  }

private:
  void describeTypes() {
    unit.sourceTypes.describeAll(unit, [&](QualType type) { return canSpell(type, macros); });
  }

  Unit& unit;
  const MacroUses& macros;
};

class Consumer : public SemaConsumer {
public:
  Consumer(Attempt& attempt, const FileOwners& owners, const MacroUses& macros)
      : attempt(attempt), owners(owners), macros(macros) {}

  void InitializeSema(Sema& current) override {
    sema = &current;
    if (attempt.compiler) reuseTailPaddingLike(*attempt.compiler, sema->Context);
  }

  void HandleTranslationUnit(ASTContext& ast) override {
    attempt.hasParsed = true;
    if (ast.getDiagnostics().hasErrorOccurred()) return;
    // Never destroyed: the process is about to end, and freeing a large module takes a while.
    auto& file = *new LoweredFile;
    Unit unit(*sema, file.module, file.diagnostics);
    unit.argumentsRunBackward = attempt.compiler && !attempt.compiler->macros.contains("__clang__") &&
                                attempt.compiler->macros.contains("__x86_64__");
    file.interface = lowerEntries(unit);

    file.macros = listMacros(sema->PP, owners);
    for (const std::string& name : ordinaryWordsDefinedBy(attempt.command))
      if (std::erase(file.macros.others, name) > 0) file.macros.users.push_back(name);
    llvm::sort(file.macros.users);
    file.dependencies = attempt.command.responseFiles;
    SourceManager& sources = ast.getSourceManager();
    for (const auto& entry : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end()))
      if (!entry.first.getName().starts_with(virtualFolder))
        file.dependencies.push_back(entry.first.getFileEntry().tryGetRealPathName().str());
    if (!ast.getDiagnostics().hasErrorOccurred()) {
      OwnDefinitions definitions(unit, macros);
      file.definitions = &definitions;
      file.listAssumptions = [&] {
        Assumptions assumptions;
        if (unit.orderMattersAt) assumptions.push_back(orderOfArguments(unit));
        UsedCode used(unit);
        macros.addAssumptions(used, assumptions);
        addLayoutAssumptions(unit, used, owners, macros, assumptions);
        return assumptions;
      };
      attempt.compile(file);
    }
    report(file.diagnostics, ast.getDiagnostics());
  }

private:
  Attempt& attempt;
  const FileOwners& owners;
  const MacroUses& macros;
  Sema* sema = nullptr;
};

class LoweringAction : public ASTFrontendAction {
public:
  explicit LoweringAction(Attempt& attempt) : attempt(attempt) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& instance, StringRef) override {
    Preprocessor& preprocessor = instance.getPreprocessor();
    auto owners = std::make_unique<FileOwners>(preprocessor);
    auto macros = std::make_unique<MacroUses>(preprocessor, *owners);
    auto consumer = std::make_unique<Consumer>(attempt, *owners, *macros);
    if (attempt.compiler) {
      preprocessor.addPPCallbacks(
          switchCompilerMacros(preprocessor, *owners, *attempt.compiler, attempt.givesLibrariesRealMacros));
      if (DiagnosticsEngine& engine = instance.getDiagnostics(); attempt.givesLibrariesRealMacros)
        engine.setClient(new LibraryErrorTrap(engine.takeClient(), *owners, attempt));
    }
    preprocessor.addPPCallbacks(std::make_unique<SourceReadOnce>(preprocessor));
    preprocessor.addPPCallbacks(std::move(macros));
    preprocessor.addPPCallbacks(std::move(owners)); // the last to be added is called first
    return consumer;
  }

private:
  Attempt& attempt;
};

struct ActionFactory : tooling::FrontendActionFactory {
  Attempt& attempt;

  explicit ActionFactory(Attempt& attempt) : attempt(attempt) {}
  std::unique_ptr<FrontendAction> create() override { return std::make_unique<LoweringAction>(attempt); }
};

bool run(const ParseOptions& options, Attempt& attempt) {
  ClangInvocation invocation = clangInvocation(attempt.command, attempt.compiler);
  invocation.flags.insert(invocation.flags.end(), {"-idirafter", options.runtimeHeaders});
  const auto include = [&](const Twine& path, StringRef text) {
    invocation.files[path.str()] = text;
    invocation.flags.insert(invocation.flags.end(), {"-Xclang", "-include", "-Xclang", path.str()});
  };
  const auto [hide, restore] = hidingDirectives(ordinaryWordsDefinedBy(attempt.command));
  include(hideMacrosFile, hide);
  for (const auto& [name, text] : preludeFiles) include(virtualFolder + name, text);
  include(virtualFolder + "restore-macros.h", restore);
  const tooling::FixedCompilationDatabase database(".", invocation.flags);
  tooling::ClangTool tool(database, options.source);
  for (const auto& [path, text] : invocation.files) tool.mapVirtualFile(path, text);
  tool.setPrintErrorMessage(false);
  ActionFactory factory(attempt);
  return tool.run(&factory) == 0;
}

bool fail(llvm::Error error) {
  llvm::WithColor::error(llvm::errs(), "shardgrad") << llvm::toString(std::move(error)) << '\n';
  return false;
}

} // namespace

bool withLoweredFile(const ParseOptions& options, llvm::function_ref<void(LoweredFile&)> compile) {
  llvm::Expected<CompileCommand> command = findCompileCommand(options);
  if (!command) return fail(command.takeError());
  if (const std::error_code problem = llvm::sys::fs::set_current_path(command->folder))
    return fail(llvm::createFileError(command->folder, problem));
  std::optional<Compiler> compiler;
  if (!command->program.empty()) {
    llvm::Error error = Compiler::examine(*command, options).moveInto(compiler);
    if (error && !command->isGuessed) return fail(std::move(error));
    llvm::consumeError(std::move(error));
  }
  Attempt first{*command, compiler ? &*compiler : nullptr, compile};
  const bool succeeded = run(options, first);
  if (!first.isAbandoned) return succeeded;
  Attempt second{*command, first.compiler, compile, false};
  return run(options, second);
}

} // namespace sgc
