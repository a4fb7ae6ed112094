// Whose code each file is, which decides the macros that it sees and the ones that generated code checks.
#pragma once

#include "IR/Assumptions.h"

#include <clang/Lex/Preprocessor.h>

namespace sgc {

enum class Owner : std::uint8_t {
  Flags,   // the predefined macros and those of the command line
  System,  // system headers, and shardgrad's own
  Library, // others that are installed, or are reached through an #include <...>
  User,
};

class FileOwners : public clang::PPCallbacks {
public:
  explicit FileOwners(const clang::Preprocessor& preprocessor) : preprocessor(preprocessor) {}

  // Of the file that a token is written in.
  Owner of(clang::SourceLocation where) const;

  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef name, bool isAngled,
                          clang::CharSourceRange, clang::OptionalFileEntryRef, llvm::StringRef, llvm::StringRef,
                          const clang::Module*, bool, clang::SrcMgr::CharacteristicKind) override;
  void FileChanged(clang::SourceLocation where, FileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID) override;

private:
  Owner ofNewFile(clang::FileID file) const;

  const clang::Preprocessor& preprocessor;
  llvm::DenseMap<clang::FileID, Owner> owners;
  Owner byIncludeForm = Owner::User; // of the latest #include
};

MacroNames listMacros(const clang::Preprocessor& preprocessor, const FileOwners& owners);

} // namespace sgc
