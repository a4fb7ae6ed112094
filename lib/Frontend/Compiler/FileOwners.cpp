#include "Frontend/Compiler/FileOwners.h"

#include "Frontend/Compiler/ClangInvocation.h"

#include <clang/Lex/HeaderSearch.h>

namespace sgc {
using namespace clang;

Owner FileOwners::of(SourceLocation where) const {
  if (where.isInvalid()) return Owner::System;
  const SourceManager& sources = preprocessor.getSourceManager();
  const auto found = owners.find(sources.getFileID(sources.getSpellingLoc(where)));
  if (found != owners.end()) return found->second;
  return where.isMacroID() ? of(sources.getImmediateExpansionRange(where).getBegin()) : Owner::System; // pasted
}

void FileOwners::InclusionDirective(SourceLocation, const Token&, StringRef name, bool isAngled, CharSourceRange,
                                    OptionalFileEntryRef, StringRef, StringRef, const clang::Module*, bool,
                                    SrcMgr::CharacteristicKind) {
  byIncludeForm = isAngled ? Owner::Library : Owner::User;
  if (name.starts_with(virtualFolder) || (isAngled && name.starts_with("shardgrad/"))) byIncludeForm = Owner::System;
  if (name == compilerMacrosFile || name == hideMacrosFile) byIncludeForm = Owner::Flags;
}

void FileOwners::FileChanged(SourceLocation where, FileChangeReason reason, SrcMgr::CharacteristicKind kind, FileID) {
  const FileID file = preprocessor.getSourceManager().getFileID(where);
  if (reason == SystemHeaderPragma) owners[file] = Owner::System;
  else if (reason == EnterFile && !owners.contains(file))
    owners.try_emplace(file, SrcMgr::isSystem(kind) ? Owner::System : ofNewFile(file));
}

Owner FileOwners::ofNewFile(FileID file) const {
  const SourceManager& sources = preprocessor.getSourceManager();
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  if (!entry) return Owner::Flags;
  if (entry == sources.getFileEntryRefForID(sources.getMainFileID())) return Owner::User;
  if (byIncludeForm != Owner::User) return byIncludeForm;
  if (const Owner includer = of(sources.getIncludeLoc(file)); includer == Owner::System || includer == Owner::Library)
    return includer;
  const bool isInstalled =
      llvm::any_of(preprocessor.getHeaderSearchInfo().search_dir_range(), [&](const DirectoryLookup& folder) {
        return folder.isSystemHeaderDirectory() && entry->getName().starts_with((folder.getName() + "/").str());
      });
  return isInstalled ? Owner::Library : Owner::User;
}

MacroNames listMacros(const Preprocessor& preprocessor, const FileOwners& owners) {
  MacroNames names;
  for (const auto& entry : preprocessor.macros()) {
    const MacroInfo* macro = preprocessor.getMacroInfo(entry.first);
    const StringRef name = entry.first->getName();
    // These are settings that the standard library and the runtime read.
    if (!macro || name.starts_with("_") || name.starts_with("SG_") || name == "NDEBUG") continue;
    const Owner owner = owners.of(macro->getDefinitionLoc());
    if (owner != Owner::System)
      (owner == Owner::User && !macro->tokens_empty() ? names.users : names.others).push_back(name.str());
  }
  llvm::sort(names.users);
  llvm::sort(names.others);
  return names;
}

} // namespace sgc
