// Clang's own lookup sees only Doxygen comments, and takes one across blank lines, such as a file's heading.
#include "Frontend/Interface/Comments.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RawCommentList.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/JSON.h>

namespace sgc {
using namespace clang;

namespace {

std::string commentAt(const ASTContext& ast, SourceLocation name, bool mayBeBeside) {
  const SourceManager& sources = ast.getSourceManager();
  const auto lineOf = [&](SourceLocation where) { return sources.getSpellingLineNumber(where); };
  const FileID file = sources.getFileID(name);
  Lexer lexer(file, sources.getBufferOrFake(file), sources, ast.getLangOpts());
  lexer.SetCommentRetentionState(true);

  SourceRange found;
  bool isInCode = false; // whether code has followed `found`
  Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const SourceLocation where = token.getLocation();
    const bool touches = found.isValid() && lineOf(where) <= lineOf(found.getEnd()) + 1;
    if (name < where) {
      if (!mayBeBeside || found.isValid() || lineOf(where) > lineOf(name)) break;
      if (token.is(tok::comment)) found = {where, token.getEndLoc()};
    } else if (token.is(tok::comment)) {
      if (!token.isAtStartOfLine()) continue;
      found = {touches && !isInCode ? found.getBegin() : where, token.getEndLoc()};
      isInCode = false;
    } else {
      if (token.isOneOf(tok::semi, tok::l_brace, tok::r_brace, tok::hash) || (!isInCode && !touches)) found = {};
      isInCode = true;
    }
  }
  if (found.isInvalid()) return "";
  CommentOptions anyStyle;
  anyStyle.ParseAllComments = true;
  return StringRef(RawComment(sources, found, anyStyle, true).getFormattedText(sources, ast.getDiagnostics()))
      .trim()
      .str();
}

} // namespace

std::string commentOn(const Decl* decl) {
  const ASTContext& ast = decl->getASTContext();
  for (const Decl* each : decl->redecls())
    if (std::string text =
            commentAt(ast, ast.getSourceManager().getExpansionLoc(each->getLocation()), isa<FieldDecl>(decl));
        !text.empty())
      return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
  return "";
}

} // namespace sgc
