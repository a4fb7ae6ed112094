#include "Frontend/Parsing.h"

#include "Frontend/Compiler/ClangInvocation.h"
#include "Frontend/Compiler/CompilerMacros.h"
#include "Frontend/Compiler/EigenMacros.h"
#include "Frontend/Compiler/SourceReadOnce.h"
#include "Frontend/Compiler/TailPadding.h"
#include "Support/CppText.h"
#include "Support/Files.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>

namespace sgc {
using namespace clang;

namespace {

constexpr std::pair<StringRef, StringRef> preludeFiles[] = {
#include "PreludeFiles.inc"
};
// Includes the parts of the prelude that come at the end of a file.
constexpr StringRef latePreludeFile = "/shardgrad-prelude/late.h";
constexpr StringRef latePreludeDirective = "\n\n#include \"/shardgrad-prelude/late.h\"\n";

// One reading of the source.
struct Attempt {
  const ParseOptions& options;
  const CompileCommand& command;
  Compiler* compiler;
  PreludePlace prelude;
  llvm::function_ref<void(const ParsedFile&)> use;
  // Libraries get the real compiler's macros, unless one then uses an extension that Clang lacks.
  bool givesLibrariesRealMacros = true;
  bool isAbandoned = false;
  bool hasParsed = false;

  bool hasLatePrelude() const { return !command.isC; }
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

class Consumer : public SemaConsumer {
public:
  Consumer(Attempt& attempt, const FileOwners& owners, const MacroUses& macros)
      : attempt(attempt), owners(owners), macros(macros) {}

  void InitializeSema(Sema& current) override {
    sema = &current;
    if (attempt.compiler && !attempt.command.isC) reuseTailPaddingLike(*attempt.compiler, sema->Context);
  }

  void HandleTranslationUnit(ASTContext& ast) override {
    attempt.hasParsed = true;
    // Clang has let go of it, but needs it to define an assignment that only the prelude uses.
    sema->TUScope = sema->getCurScope();
    if (!ast.getDiagnostics().hasErrorOccurred())
      attempt.use({*sema, attempt.command, attempt.compiler, owners, macros});
  }

private:
  Attempt& attempt;
  const FileOwners& owners;
  const MacroUses& macros;
  Sema* sema = nullptr;
};

class ParsingAction : public ASTFrontendAction {
public:
  explicit ParsingAction(Attempt& attempt) : attempt(attempt) {}

  bool BeginInvocation(CompilerInstance& instance) override {
    if (!attempt.hasLatePrelude()) return true;
    const std::string& path = attempt.options.source;
    const std::string text = readFile(path).value_or("") + latePreludeDirective.str();
    instance.getPreprocessorOpts().addRemappedFile(path, llvm::MemoryBuffer::getMemBufferCopy(text, path).release());
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& instance, StringRef) override {
    Preprocessor& preprocessor = instance.getPreprocessor();
    auto owners = std::make_unique<FileOwners>(preprocessor);
    auto macros = std::make_unique<MacroUses>(preprocessor, *owners);
    auto consumer = std::make_unique<Consumer>(attempt, *owners, *macros);
    if (attempt.hasLatePrelude()) preprocessor.addPPCallbacks(hideMacrosFrom(latePreludeFile, preprocessor, *owners));
    if (attempt.compiler) {
      preprocessor.addPPCallbacks(
          switchCompilerMacros(preprocessor, *owners, *attempt.compiler, attempt.givesLibrariesRealMacros));
      if (DiagnosticsEngine& engine = instance.getDiagnostics(); attempt.givesLibrariesRealMacros)
        engine.setClient(new LibraryErrorTrap(engine.takeClient(), *owners, attempt));
    }
    preprocessor.addPPCallbacks(simplifyEigen(preprocessor, attempt.options.checksIndices));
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
  std::unique_ptr<FrontendAction> create() override { return std::make_unique<ParsingAction>(attempt); }
};

void addPrelude(const Attempt& attempt, ClangInvocation& invocation) {
  for (const auto& [name, text] : preludeFiles) invocation.files[(virtualFolder + name).str()] = text;
  const auto directive = [](StringRef name) { return ("#include \"" + virtualFolder + name + "\"\n").str(); };
  const bool isLast = attempt.prelude == PreludePlace::Last;
  invocation.files[latePreludeFile.str()] = (isLast ? directive("all.h") : "") + directive("libraries.h");
  if (isLast) return;
  const auto include = [&](const Twine& path, StringRef text) {
    invocation.files[path.str()] = text;
    invocation.flags.insert(invocation.flags.end(), {"-Xclang", "-include", "-Xclang", path.str()});
  };
  const auto [hide, restore] = hidingDirectives(ordinaryWordsDefinedBy(attempt.command));
  include(hideMacrosFile, hide);
  include(virtualFolder + "early.h", directive("entry.h") + directive("all.h"));
  include(virtualFolder + "restore-macros.h", restore);
}

bool run(Attempt& attempt) {
  const ParseOptions& options = attempt.options;
  ClangInvocation invocation = clangInvocation(attempt.command, attempt.compiler, options.clangResources);
  invocation.flags.insert(invocation.flags.end(), {"-idirafter", options.runtimeHeaders});
  addPrelude(attempt, invocation);
  for (const auto& [path, text] : options.unwrittenFiles) {
    invocation.files[path] = text;
    invocation.flags.insert(invocation.flags.end(), {"-idirafter", llvm::sys::path::parent_path(path).str()});
  }
  const tooling::FixedCompilationDatabase database(".", invocation.flags);
  tooling::ClangTool tool(database, options.source);
  for (const auto& [path, text] : invocation.files) tool.mapVirtualFile(path, text);
  tool.setPrintErrorMessage(false);
  ActionFactory factory(attempt);
  return tool.run(&factory) == 0;
}

} // namespace

MacroNames ParsedFile::macroNames() const {
  MacroNames names = listMacros(sema.PP, owners);
  for (const std::string& name : ordinaryWordsDefinedBy(command))
    if (std::erase(names.others, name) > 0) names.users.push_back(name);
  llvm::sort(names.users);
  return names;
}

void ParsedFile::forEachFile(llvm::function_ref<void(StringRef, StringRef)> visit) const {
  const SourceManager& sources = sema.getSourceManager();
  for (const auto& [file, contents] : llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    std::optional<StringRef> text = contents->getBufferDataIfLoaded();
    if (!text || file.getName().starts_with(virtualFolder)) continue;
    text->consume_back(latePreludeDirective);
    const StringRef real = file.getFileEntry().tryGetRealPathName();
    const StringRef path = real.empty() ? file.getName() : real;
    if (isPrecompiledHeader(path)) visit(path, readFile(path).value_or(""));
    else visit(path, *text);
  }
}

bool withParsedFile(const ParseOptions& options, const CompileCommand& command, PreludePlace prelude,
                    llvm::function_ref<void(const ParsedFile&)> use) {
  if (const std::error_code problem = llvm::sys::fs::set_current_path(command.folder))
    return complain(llvm::createFileError(command.folder, problem));
  std::optional<Compiler> compiler;
  if (!command.program.empty()) {
    llvm::Error error = Compiler::examine(command, options).moveInto(compiler);
    if (error && !command.isGuessed) return complain(std::move(error));
    llvm::consumeError(std::move(error));
  }
  Attempt first{options, command, compiler ? &*compiler : nullptr, prelude, use};
  const bool succeeded = run(first);
  if (!first.isAbandoned) return succeeded;
  Attempt second{options, command, first.compiler, prelude, use, false};
  return run(second);
}

} // namespace sgc
