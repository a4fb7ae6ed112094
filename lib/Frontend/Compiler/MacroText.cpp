#include "Frontend/Compiler/MacroText.h"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace sgc {
using namespace clang;

namespace {

// Up to the line with the `last` location, or at most `limit` lines.
std::vector<std::vector<Token>> rawLines(SourceLocation first, SourceLocation last, std::size_t limit,
                                         const Preprocessor& preprocessor) {
  const SourceManager& sources = preprocessor.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(first);
  const StringRef text = sources.getBufferData(file);
  Lexer lexer(sources.getLocForStartOfFile(file), preprocessor.getLangOpts(), text.begin(), text.begin() + offset,
              text.end());
  std::vector<std::vector<Token>> lines;
  for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    if (token.isAtStartOfLine() || lines.empty()) {
      if (lines.size() == limit || last < token.getLocation()) break;
      lines.emplace_back();
    }
    lines.back().push_back(token);
  }
  return lines;
}

bool isWord(const Token& token, StringRef word) {
  return token.is(tok::raw_identifier) && token.getRawIdentifier() == word;
}

const IdentifierInfo* macroOf(ArrayRef<Token> line, StringRef directive, const Preprocessor& preprocessor) {
  if (line.size() < 3 || line[0].isNot(tok::hash) || !isWord(line[1], directive) || line[2].isNot(tok::raw_identifier))
    return nullptr;
  return preprocessor.getIdentifierInfo(line[2].getRawIdentifier());
}

// False if a macro has parameters, or the nesting is so deep that it may not end.
bool expand(const MacroInfo& macro, const Preprocessor& preprocessor, int depthLeft, std::vector<Token>& tokens) {
  return macro.isObjectLike() && depthLeft > 0 && llvm::all_of(macro.tokens(), [&](const Token& token) {
           const MacroInfo* inner =
               token.is(tok::identifier) ? preprocessor.getMacroInfo(token.getIdentifierInfo()) : nullptr;
           if (inner) return !inner->isBuiltinMacro() && expand(*inner, preprocessor, depthLeft - 1, tokens);
           tokens.push_back(token);
           tokens.back().setFlag(Token::LeadingSpace);
           return true;
         });
}

bool isBalanced(ArrayRef<Token> tokens) {
  int depth = 0;
  for (const Token& token : tokens)
    if ((depth += token.is(tok::l_paren) - token.is(tok::r_paren)) < 0) return false;
  return depth == 0;
}

bool isVisibilityOrNothing(ArrayRef<Token> body, const Preprocessor& preprocessor) {
  std::vector<Token> expanded;
  if (body.size() == 1 && body[0].is(tok::raw_identifier)) {
    const MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(body[0].getRawIdentifier()));
    if (!macro || macro->isBuiltinMacro() || !expand(*macro, preprocessor, 8, expanded)) return false;
    body = expanded;
  }
  std::string text = spelling(body, preprocessor);
  std::erase_if(text, [](char c) { return StringRef(" _()[]").contains(c); });
  static const llvm::Regex attribute("^(attribute|declspec|gnu::)(visibility\"[a-z]+\"|dllexport|dllimport)$");
  return body.empty() || attribute.match(text);
}

} // namespace

std::string spelling(ArrayRef<Token> tokens, const Preprocessor& preprocessor) {
  std::string text;
  for (const Token& token : tokens)
    text += (token.hasLeadingSpace() && !text.empty() ? " " : "") + preprocessor.getSpelling(token);
  return text;
}

std::vector<Token> restOfDirective(SourceLocation where, const Preprocessor& preprocessor) {
  return ArrayRef(rawLines(where, where, 1, preprocessor).front()).drop_front();
}

StringRef pragmaNamespace(const Preprocessor& preprocessor) {
  const auto* lexer = static_cast<const Lexer*>(preprocessor.getCurrentLexer());
  if (!lexer) return "";
  const StringRef rest(lexer->getBufferLocation(), lexer->getBuffer().end() - lexer->getBufferLocation());
  return rest.ltrim(" \t\\\r\n").take_while(llvm::isAlnum);
}

std::vector<const IdentifierInfo*> macrosTestedIn(FileID file, const Preprocessor& preprocessor) {
  const SourceManager& sources = preprocessor.getSourceManager();
  const auto all =
      rawLines(sources.getLocForStartOfFile(file), sources.getLocForEndOfFile(file), SIZE_MAX, preprocessor);
  const IdentifierInfo* guard = all.size() > 3 ? macroOf(all[0], "ifndef", preprocessor) : nullptr;
  const bool hasGuard = guard && guard == macroOf(all[1], "define", preprocessor) && all[1].size() == 3;
  std::vector<const IdentifierInfo*> names;
  for (const ArrayRef<Token> line : ArrayRef(all).drop_front(hasGuard)) {
    if (line.size() < 3 || line[0].isNot(tok::hash) || line[1].isNot(tok::raw_identifier)) continue;
    if (StringRef directive = line[1].getRawIdentifier(); directive.starts_with("if") || directive.starts_with("elif"))
      for (const Token& token : line.drop_front(2))
        if (token.is(tok::raw_identifier) && !isWord(token, "defined"))
          names.push_back(preprocessor.getIdentifierInfo(token.getRawIdentifier()));
  }
  return names;
}

MacroInfo* parseDefinition(StringRef text, Preprocessor& preprocessor) {
  SourceManager& sources = preprocessor.getSourceManager();
  const SourceLocation start = sources.getLocForStartOfFile(
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, "<the compiler's macro>"), SrcMgr::C_System));
  std::vector<Token> tokens = rawLines(start, start, 1, preprocessor).front();
  for (Token& token : tokens)
    if (token.is(tok::raw_identifier)) preprocessor.LookUpIdentifierInfo(token);
  MacroInfo* macro = preprocessor.AllocateMacroInfo(start);
  macro->setDefinitionEndLoc(tokens.back().getLocation());
  auto body = tokens.begin() + 1;
  if (body != tokens.end() && body->is(tok::l_paren) && !body->hasLeadingSpace()) {
    llvm::SmallVector<IdentifierInfo*> parameters;
    for (; body->isNot(tok::r_paren); ++body) {
      if (body->getIdentifierInfo()) parameters.push_back(body->getIdentifierInfo());
      if (body->isNot(tok::ellipsis)) continue;
      if (body[-1].getIdentifierInfo()) macro->setIsGNUVarargs();
      else macro->setIsC99Varargs(), parameters.push_back(preprocessor.getIdentifierInfo("__VA_ARGS__"));
    }
    ++body;
    macro->setIsFunctionLike();
    macro->setParameterList(parameters, preprocessor.getPreprocessorAllocator());
  }
  macro->setTokens(ArrayRef(tokens).drop_front(body - tokens.begin()), preprocessor.getPreprocessorAllocator());
  return macro;
}

std::vector<const IdentifierInfo*> macrosSetIn(SourceRange group, const Preprocessor& preprocessor) {
  std::vector<const IdentifierInfo*> names;
  for (const std::vector<Token>& line : rawLines(group.getBegin(), group.getEnd(), SIZE_MAX, preprocessor))
    for (const StringRef directive : {"define", "undef"})
      if (const IdentifierInfo* name = macroOf(line, directive, preprocessor)) names.push_back(name);
  return names;
}

const IdentifierInfo* macroGivenDefault(SourceRange group, const Preprocessor& preprocessor) {
  const auto lines = rawLines(group.getBegin(), group.getEnd(), 4, preprocessor);
  const IdentifierInfo* name = lines.size() == 3 ? macroOf(lines[1], "define", preprocessor) : nullptr;
  if (!name) return nullptr;
  std::string test = spelling(lines[0], preprocessor);
  std::erase_if(test, [](char c) { return c == ' ' || c == '(' || c == ')'; });
  return test == "ifndef" + name->getName().str() || test == "if!defined" + name->getName().str() ? name : nullptr;
}

bool onlyChoosesVisibility(SourceRange group, const Preprocessor& preprocessor) {
  const auto lines = rawLines(group.getBegin(), group.getEnd(), SIZE_MAX, preprocessor);
  llvm::DenseMap<const IdentifierInfo*, bool> hasBody;
  for (const ArrayRef<Token> line : ArrayRef(lines).drop_front()) {
    if (const IdentifierInfo* name = macroOf(line, "define", preprocessor)) {
      if (!isVisibilityOrNothing(line.drop_front(3), preprocessor)) return false;
      hasBody[name] |= line.size() > 3;
    } else if (line.size() < 2 || line[0].isNot(tok::hash) ||
               llvm::none_of(std::array{"if", "ifdef", "ifndef", "elif", "else", "endif"},
                             [&](StringRef directive) { return isWord(line[1], directive); })) {
      return false;
    }
  }
  return !hasBody.empty() && llvm::all_of(hasBody, [](const auto& each) { return each.second; });
}

std::optional<MacroDefinitionText> comparableDefinition(const IdentifierInfo* name, const MacroInfo& macro,
                                                        const Preprocessor& preprocessor) {
  const auto isSpecial = [&](const Token& token) {
    const IdentifierInfo* word = token.getIdentifierInfo();
    return word && (word == name || word->isStr("_Pragma") || word->isStr("__COUNTER__"));
  };
  if (!isBalanced(macro.tokens()) || llvm::any_of(macro.tokens(), isSpecial)) return std::nullopt;
  MacroDefinitionText text{name->getName().str(), spelling(macro.tokens(), preprocessor)};
  if (macro.isObjectLike()) return text;
  auto parameters =
      llvm::to_vector(llvm::map_range(macro.params(), [](const auto* each) { return each->getName().str(); }));
  if (macro.isVariadic()) parameters.back() = (macro.isGNUVarargs() ? parameters.back() : "") + "...";
  text.head += "(" + llvm::join(parameters, ", ") + ")";
  return text;
}

std::optional<std::string> numberOf(const MacroInfo& macro, const Preprocessor& preprocessor) {
  std::vector<Token> tokens;
  const auto isArithmetic = [](const Token& token) {
    return token.isOneOf(tok::numeric_constant, tok::l_paren, tok::r_paren, tok::plus, tok::minus, tok::star,
                         tok::lessless, tok::pipe, tok::kw_double);
  };
  if (!expand(macro, preprocessor, 8, tokens) || !llvm::all_of(tokens, isArithmetic) || !isBalanced(tokens) ||
      llvm::none_of(tokens, [](const Token& token) { return token.is(tok::numeric_constant); }))
    return std::nullopt;
  return spelling(tokens, preprocessor);
}

} // namespace sgc
