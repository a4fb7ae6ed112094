#include "Project/Outline.h"

#include "Frontend/RawTokens.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace sgc {
using llvm::StringRef;

namespace {

bool isAnyOf(StringRef text, std::initializer_list<StringRef> choices) { return llvm::is_contained(choices, text); }

bool looksLikeMacro(StringRef word) { return word.size() > 1 && llvm::none_of(word, llvm::isLower); }

class Outliner {
public:
  explicit Outliner(const std::string& text) {
    const std::vector<RawToken> all = rawTokensOf(text);
    for (auto line = all.begin(); line != all.end();) {
      const auto end = std::find_if(line + 1, all.end(), [](const RawToken& each) { return each.startsLine; });
      if (line->text == "#") readDirective({&*line + 1, static_cast<std::size_t>(end - line - 1)});
      else std::for_each(line, end, [&](const RawToken& token) { addToCode(token); });
      line = end;
    }
  }

  Outline finish() && {
    for (Position k = 0; k < std::ssize(code); ++k) {
      if (at(k) == "]" && isAnyOf(at(k + 1), {"(", "{"})) outline.hasLambda = true;
      if (isWord(k)) readWord(k);
    }
    for (const StringRef name : bareNames.keys())
      if (!variables.contains(name) || outline.definitions.contains(name)) outline.addressed.insert(name);
    return std::move(outline);
  }

private:
  using Position = std::ptrdiff_t;
  struct Scope {
    std::size_t outer = 0;
    bool isNamespace = true, isInternal = false; // it and all those around it; any of them
    std::vector<std::string> names = {};
  };
  struct Token : RawToken {
    std::size_t scope;
  };

  StringRef at(Position k) const { return k >= 0 && k < std::ssize(code) ? code[k].text : ""; }
  bool isWord(Position k) const { return !at(k).empty() && code[k].isWord; }
  bool endsType(Position k) const {
    return isWord(k) ? !isAnyOf(at(k), {"return", "else", "new", "throw", "case", "do"})
                     : at(k).ends_with(">") && at(k) != "->";
  }
  bool followsType(Position k) const { return endsType(k - (isAnyOf(at(k - 1), {"*", "&", "&&"}) ? 2 : 1)); }

  // The first of `stops` from `k` on that is not within further parentheses.
  Position next(Position k, std::initializer_list<StringRef> stops) const {
    for (int depth = 0; !at(k).empty() && (depth > 0 || !isAnyOf(at(k), stops)); ++k)
      depth += at(k) == "(" ? 1 : at(k) == ")" ? -1 : 0;
    return k;
  }

  Position startOfStatement(Position k) const {
    while (k > 0 && !isAnyOf(at(k - 1), {";", "{", "}"})) --k;
    return k;
  }

  llvm::StringSet<> wordsBetween(Position first, Position last) const {
    llvm::StringSet<> words;
    for (; first < last; ++first)
      if (isWord(first)) words.insert(at(first));
    return words;
  }

  void readDirective(llvm::ArrayRef<RawToken> line) {
    const StringRef name = line.empty() ? "" : line[0].text;
    // Each branch of an #if may open the same brace.
    if (name.starts_with("if")) scopesAtIf.push_back(current);
    if (name.starts_with("el") && !scopesAtIf.empty()) current = scopesAtIf.back();
    if (name == "endif" && !scopesAtIf.empty()) scopesAtIf.pop_back();
    if (line.size() < 2) return;
    if (name == "include") {
      const StringRef path(line[1].text.begin(), line.back().text.end() - line[1].text.begin());
      outline.includes.push_back({path.trim("<>\"").str(), path.starts_with("<")});
    } else if (name == "define") {
      llvm::StringSet<>& body = outline.macros[line[1].text];
      for (const RawToken& token : line.drop_front(2))
        if (token.isWord) body.insert(token.text);
      if (body.contains("class") || body.contains("struct"))
        outline.classes.push_back({Outline::Class::Pattern, line[1].text.str(), body});
    }
  }

  void addToCode(const RawToken& token) {
    if (token.text == "}") current = scopes[current].outer;
    code.push_back({token, current});
    if (token.text != "{") return;
    Position head = std::ssize(code) - 2;
    Scope scope = scopes[current];
    scope.outer = current;
    scope.isInternal |= at(head) == "namespace";
    for (; scope.isNamespace && at(head) != "namespace" && (isWord(head) || at(head) == "::"); --head)
      if (isWord(head) && !looksLikeMacro(at(head))) scope.names.push_back(at(head).str());
    scope.isNamespace &= at(head) == "namespace" || at(head - 1) == "extern";
    current = scopes.size();
    scopes.push_back(std::move(scope));
  }

  void readWord(Position k) {
    const StringRef word = at(k);
    outline.words.insert(word);
    if (isAnyOf(word, {"class", "struct"})) return readClass(k);
    if (word == "typedef") return addAlias(k + 1, next(k, {";"}), next(k, {";"}) - 1);
    if (word == "using" && at(k + 2) == "=") return addAlias(k + 3, next(k, {";"}), k + 1);
    if (scopes[code[k].scope].isNamespace) readOuterWord(k);
    if (at(k + 1) == "(") return readSignature(k);
    if (!isAnyOf(at(k + 1), {",", ")", ";", "}", ":", "=", "<"})) return;
    Position first = k;
    while (at(first - 1) == "::") first -= isWord(first - 2) && at(first - 2) != "return" ? 2 : 1;
    if (followsType(first)) variables.insert(word);
    else if (at(first - 1) == "&") outline.addressed.insert(word);
    else if (isAnyOf(at(first - 1), {"=", ",", "(", "{", "?", ":", ")", "<", "return"}) && at(k + 1) != "=")
      bareNames.insert(word);
  }

  void readClass(Position keyword) {
    Position colon = next(keyword, {":", "{", ";", ",", ">", "=", ")", "<"});
    const Position name = colon - (at(colon - 1) == "final" ? 2 : 1);
    if (at(colon) == "<") colon = next(colon, {":", "{", ";"}); // a specialisation
    const Position body = next(colon, {"{", ";"});
    if (at(colon) != ":" || at(body) != "{" || at(keyword - 1) == "enum") return;
    outline.classes.push_back({at(keyword - 1).ends_with(">") ? Outline::Class::Pattern : Outline::Class::Plain,
                               at(name).str(), wordsBetween(colon, body)});
  }

  // Only of a class itself: `using Springs = std::vector<Spring>` makes no Spring.
  void addAlias(Position first, Position last, Position name) {
    const Position arguments = std::min(last, next(first, {"<", ";"}));
    if (!isAnyOf(at(next(first, {"*", "&", "(", ";"})), {"*", "&", "("}) || arguments != last)
      outline.classes.push_back({Outline::Class::Alias, at(name).str(), wordsBetween(first, arguments)});
  }

  void readOuterWord(Position k) {
    const StringRef word = at(k);
    outline.outerWords.insert(word);
    const auto generates = [&](Position last) {
      for (const auto& each : wordsBetween(k + 1, last)) outline.generatingWords.insert(each.first());
    };
    if (word == "template" && at(k + 1) != "<" && at(k - 1) != "extern") generates(next(k, {";"}));
    if (looksLikeMacro(word) && at(k + 1) == "(") generates(next(k + 2, {")"}));

    const Position open = word == "operator" ? next(k + 2, {"(", ";"})
                          : at(k + 1) == "<" ? next(k, {">", ">>", ";", "{"}) + 1
                                             : k + 1;
    if (at(open) != "(" || scopes[code[k].scope].isInternal) return;
    const Position end = next(open, {"{", ";", "=", ",", ")"});
    if (at(end) != "{" && at(end + 1) != "default" && at(next(open, {":", "{", ";"})) != ":") return;
    const llvm::StringSet<> head = wordsBetween(startOfStatement(k), k);
    if (head.contains("static")) return;
    Outline::Definition definition{scopes[code[k].scope].names,
                                   head.contains("inline") || head.contains("template") || head.contains("constexpr")};
    if (Position owner = k - (at(k - 1) == "~" ? 2 : 1); at(owner--) == "::") {
      for (int depth = 0; owner > 0 && (depth > 0 || at(owner).ends_with(">")); --owner)
        depth += static_cast<int>(at(owner).count('>')) - (at(owner) == "<" ? 1 : 0);
      definition.scopes.push_back(at(owner).str());
    }
    outline.definitions[word].push_back(std::move(definition));
  }

  void readSignature(Position name) {
    if (!followsType(name) && !scopes[code[name].scope].isNamespace) return;
    const Position close = next(name + 2, {")"});
    std::int64_t count = close == name + 2 || (close == name + 3 && at(name + 2) == "void") ? 0 : 1;
    std::ptrdiff_t depth = 0;
    for (Position k = name + 2; k < close; ++k) {
      depth += isAnyOf(at(k), {"(", "<", "{"}) ? 1 : isAnyOf(at(k), {")", ">", "}", ">>"}) ? -std::ssize(at(k)) : 0;
      if (depth == 0 && at(k) == ",") ++count;
    }
    outline.arities[at(name)].insert(count);
  }

  Outline outline;
  std::vector<Token> code; // without the directives
  std::vector<Scope> scopes{{}};
  std::size_t current = 0;
  std::vector<std::size_t> scopesAtIf;
  llvm::StringSet<> variables, bareNames;
};

} // namespace

Outline outlineOf(const std::string& text) { return Outliner(text).finish(); }

} // namespace sgc
