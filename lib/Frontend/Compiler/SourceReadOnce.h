// A forced include, such as a precompiled header, may include the source. #pragma once would not stop a second reading.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace sgc {

// Makes that first reading the main file, and skips the second.
class SourceReadOnce : public clang::PPCallbacks {
public:
  explicit SourceReadOnce(clang::Preprocessor& preprocessor) : preprocessor(preprocessor) {}

  void FileChanged(clang::SourceLocation where, FileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                   clang::FileID) override {
    clang::SourceManager& sources = preprocessor.getSourceManager();
    const clang::FileID file = sources.getFileID(where), main = sources.getMainFileID();
    if (hasReachedMain) return;
    if (reason == EnterFile && file != main && early.isInvalid() &&
        sources.getFileEntryForID(file) == sources.getFileEntryForID(main))
      early = file;
    hasReachedMain = reason == ExitFile && file == main;
    if (!hasReachedMain || early.isInvalid()) return;
    static_cast<clang::Lexer*>(preprocessor.getCurrentLexer())->seek(sources.getBufferData(main).size(), true);
    sources.setMainFileID(early);
  }

private:
  clang::Preprocessor& preprocessor;
  clang::FileID early;
  bool hasReachedMain = false;
};

} // namespace sgc
