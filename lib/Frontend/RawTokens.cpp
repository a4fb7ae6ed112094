#include "Frontend/RawTokens.h"

#include <clang/Lex/Lexer.h>

namespace sgc {

std::vector<RawToken> rawTokensOf(const std::string& text) {
  clang::LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = true;
  language.LineComment = language.RawStringLiterals = true;
  clang::Lexer lexer({}, language, text.data(), text.data(), text.data() + text.size());
  std::vector<RawToken> tokens;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    llvm::StringRef spelling(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (token.needsCleaning()) spelling = spelling.ltrim("\\\r\n");
    tokens.push_back({spelling, token.is(clang::tok::raw_identifier), token.isAtStartOfLine()});
  }
  return tokens;
}

} // namespace sgc
