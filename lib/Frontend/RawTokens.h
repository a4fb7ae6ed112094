// A file's tokens as they are written, with no preprocessing.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace sgc {

struct RawToken {
  llvm::StringRef text;
  bool isWord = false; // a name or a keyword
  bool startsLine = false;
};

std::vector<RawToken> rawTokensOf(const std::string& text);

} // namespace sgc
