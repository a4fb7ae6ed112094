#include "Frontend/Compiler/CompilerMacros.h"

#include "Frontend/Compiler/ClangInvocation.h"
#include "Frontend/Compiler/MacroText.h"

#include <clang/Lex/MacroArgs.h>
#include <llvm/ADT/SetVector.h>

namespace sgc {
using namespace clang;

namespace {

// Without telling the other callbacks. A null `meaning` undefines it.
void setMacro(Preprocessor& preprocessor, const IdentifierInfo* identifier, MacroInfo* meaning, SourceLocation where) {
  auto* name = const_cast<IdentifierInfo*>(identifier);
  if (meaning) preprocessor.appendDefMacroDirective(name, meaning, where);
  else if (name->hasMacroDefinition())
    preprocessor.appendMacroDirective(
        name, std::construct_at(preprocessor.getPreprocessorAllocator().Allocate<UndefMacroDirective>(), where));
}

class MacroSwitch : public PPCallbacks {
public:
  MacroSwitch(Preprocessor& preprocessor, const FileOwners& owners, Compiler& compiler, bool forLibraries)
      : preprocessor(preprocessor), owners(owners), compiler(compiler), forLibraries(forLibraries) {}

  void FileChanged(SourceLocation where, FileChangeReason reason, SrcMgr::CharacteristicKind, FileID left) override {
    const SourceManager& sources = preprocessor.getSourceManager();
    if (reason == EnterFile && sources.getFilename(where) == compilerMacrosFile) {
      definitions = sources.getFileID(where);
      for (const auto& macro : preprocessor.macros())
        if (MacroInfo* info = preprocessor.getMacroInfo(macro.first)) clangs[macro.first] = info;
    } else if (reason == ExitFile && definitions.isValid() && left == definitions) {
      findDifferences(where);
    }
    const Owner owner = owners.of(where);
    if (owner != Owner::Flags) show(owner == Owner::User || (owner == Owner::Library && forLibraries), where);
    if (owner != Owner::User || definitions.isInvalid() || (reason != EnterFile && reason != ExitFile)) return;
    const SourceLocation include = reason == ExitFile ? sources.getIncludeLoc(left) : SourceLocation();
    followHistory(where, include.isValid() ? sources.getExpansionLineNumber(include) : 0);
  }

  void FileSkipped(const FileEntryRef&, const Token& name, SrcMgr::CharacteristicKind) override {
    const SourceLocation where = preprocessor.getSourceManager().getExpansionLoc(name.getLocation());
    if (owners.of(where) == Owner::User)
      followHistory(where, preprocessor.getSourceManager().getExpansionLineNumber(where));
  }

  // A macro that a file has set means the same to all.
  void MacroDefined(const Token& name, const MacroDirective*) override { stopSwitching(name); }
  void MacroUndefined(const Token& name, const MacroDefinition&, const MacroDirective*) override {
    stopSwitching(name);
  }

  void MacroExpands(const Token& name, const MacroDefinition& macro, SourceRange, const MacroArgs* arguments) override {
    const ArrayRef<Token> body = macro.getMacroInfo()->tokens();
    if (!arguments || body.size() != 1 || !body[0].is(tok::identifier) ||
        body[0].getIdentifierInfo()->getName() != featureAnswer)
      return;
    std::string test = preprocessor.getSpelling(name) + "(";
    for (const Token* token = arguments->getUnexpArgument(0); token->isNot(tok::eof); ++token)
      test += preprocessor.getSpelling(*token);
    setMacro(preprocessor, body[0].getIdentifierInfo(), parsed(featureAnswer.str() + " " + compiler.answer(test + ")")),
             name.getLocation());
  }

private:
  struct Meanings {
    MacroInfo *clangs, *compilers; // null if undefined
  };

  void findDifferences(SourceLocation where) {
    for (const auto& macro : compiler.macros) clangs.try_emplace(preprocessor.getIdentifierInfo(macro.first()));
    for (const auto& [identifier, own] : clangs) {
      const StringRef name = identifier->getName();
      if (own && own->isBuiltinMacro() && !llvm::is_contained(featureTests, name)) continue;
      MacroInfo* real = compiler.macros.contains(name) ? preprocessor.getMacroInfo(identifier) : nullptr;
      if (own && real && own->isIdenticalTo(*real, preprocessor, false)) continue;
      if (!own && !name.starts_with("_")) continue; // from a wrapper such as mpicxx, and meant for libraries too
      if (name == "__SANITIZE_ADDRESS__") continue; // it changes how Eigen allocates
      differences[identifier] = {own, real};
      setMacro(preprocessor, identifier, own, where);
    }
  }

  // System headers define different macros for the real compiler, and the prelude has included some early. So the
  // macros that the user's files test are set as the real compiler has them after the #include on this line.
  void followHistory(SourceLocation where, unsigned line) {
    const SourceManager& sources = preprocessor.getSourceManager();
    const FileID file = sources.getFileID(where);
    const FileEntry* entry = sources.getFileEntryForID(file);
    const auto [reading, isNew] = firstReadings.try_emplace(entry, file);
    if (!entry || reading->second != file) return;
    if (isNew)
      for (const IdentifierInfo* name : macrosTestedIn(file, preprocessor)) tested.insert(name);
    for (std::size_t k = 0; k < tested.size(); ++k) {
      const IdentifierInfo* name = tested[k];
      MacroInfo* now = preprocessor.getMacroInfo(name);
      // The tool always has the annotations.
      if (setByUser.contains(name) || compiler.macros.contains(name->getName()) || (now && now->isBuiltinMacro()) ||
          name->getName().starts_with("SG_"))
        continue;
      const auto time = compiler.history().timeAfter(entry->getUniqueID(), line);
      if (!time) return;
      const std::string* text = compiler.history().definition(name->getName(), *time);
      MacroInfo* real = text && !text->empty() ? parsed(*text) : nullptr;
      for (const Token& token : real ? real->tokens() : ArrayRef<Token>())
        if (token.is(tok::identifier)) tested.insert(token.getIdentifierInfo());
      if (real && now ? real->isIdenticalTo(*now, preprocessor, false) : real == now) continue;
      differences.try_emplace(name, Meanings{now, real}).first->second.compilers = real;
      setMacro(preprocessor, name, real, where);
    }
  }

  MacroInfo* parsed(StringRef definition) {
    MacroInfo*& macro = parsedDefinitions[definition];
    if (!macro) macro = parseDefinition(definition, preprocessor);
    return macro;
  }

  void stopSwitching(const Token& name) {
    if (owners.of(name.getLocation()) == Owner::User) setByUser.insert(name.getIdentifierInfo());
    if (!llvm::is_contained(featureTests, name.getIdentifierInfo()->getName()))
      differences.erase(name.getIdentifierInfo());
    // The user's stand-in for a test that the compiler lacks must not replace Clang's own.
    else if (const auto found = differences.find(name.getIdentifierInfo()); found != differences.end())
      (showsCompilers ? found->second.compilers : found->second.clangs) = preprocessor.getMacroInfo(found->first);
  }

  void show(bool compilers, SourceLocation where) {
    if (std::exchange(showsCompilers, compilers) == compilers) return;
    for (const auto& [name, meanings] : differences)
      setMacro(preprocessor, name, compilers ? meanings.compilers : meanings.clangs, where);
  }

  Preprocessor& preprocessor;
  const FileOwners& owners;
  Compiler& compiler;
  const bool forLibraries;
  FileID definitions;
  llvm::DenseMap<const IdentifierInfo*, MacroInfo*> clangs;
  llvm::DenseMap<const IdentifierInfo*, Meanings> differences;
  llvm::SetVector<const IdentifierInfo*> tested; // by the user's files, directly or through other macros
  llvm::DenseSet<const IdentifierInfo*> setByUser;
  llvm::DenseMap<const FileEntry*, FileID> firstReadings;
  llvm::StringMap<MacroInfo*> parsedDefinitions;
  bool showsCompilers = false;
};

class MacroHider : public PPCallbacks {
public:
  MacroHider(StringRef path, Preprocessor& preprocessor, const FileOwners& owners)
      : path(path), preprocessor(preprocessor), owners(owners) {}

  void FileChanged(SourceLocation where, FileChangeReason reason, SrcMgr::CharacteristicKind, FileID left) override {
    const SourceManager& sources = preprocessor.getSourceManager();
    if (reason == EnterFile && sources.getFilename(where) == path) {
      file = sources.getFileID(where);
      const MacroNames names = listMacros(preprocessor, owners);
      for (const std::string& name : names.users) hide(name, where);
      // A library's settings and include guards have underscores, and may be asked about.
      for (const std::string& name : names.others)
        if (!StringRef(name).contains('_')) hide(name, where);
    } else if (reason == ExitFile && file.isValid() && left == file) {
      for (const auto& [name, meaning] : hidden) setMacro(preprocessor, name, meaning, where);
    }
  }

private:
  void hide(StringRef name, SourceLocation where) {
    const IdentifierInfo* identifier = preprocessor.getIdentifierInfo(name);
    hidden.emplace_back(identifier, preprocessor.getMacroInfo(identifier));
    setMacro(preprocessor, identifier, nullptr, where);
  }

  StringRef path;
  Preprocessor& preprocessor;
  const FileOwners& owners;
  FileID file;
  std::vector<std::pair<const IdentifierInfo*, MacroInfo*>> hidden;
};

} // namespace

std::unique_ptr<PPCallbacks> switchCompilerMacros(Preprocessor& preprocessor, const FileOwners& owners,
                                                  Compiler& compiler, bool forLibraries) {
  return std::make_unique<MacroSwitch>(preprocessor, owners, compiler, forLibraries);
}

std::unique_ptr<PPCallbacks> hideMacrosFrom(StringRef path, Preprocessor& preprocessor, const FileOwners& owners) {
  return std::make_unique<MacroHider>(path, preprocessor, owners);
}

} // namespace sgc
