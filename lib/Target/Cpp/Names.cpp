#include "Target/Cpp/Names.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {
namespace {

// A placeholder is \1, its number and a semicolon.
std::size_t numberOf(llvm::StringRef placeholder) { return std::strtoul(placeholder.data() + 1, nullptr, 10); }

} // namespace

void forEachIdentifier(llvm::StringRef code, llvm::function_ref<void(llvm::StringRef, bool)> visit) {
  const auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); };
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    if (line.ltrim().starts_with("//") || line.starts_with("#line")) continue;
    while (!line.empty()) {
      const llvm::StringRef gap = line.take_until(isInWord), word = line.drop_front(gap.size()).take_while(isInWord);
      line = line.drop_front(gap.size() + word.size());
      if (!word.empty()) visit(word, gap.ends_with("::") || gap.ends_with(".") || gap.ends_with("->"));
    }
  }
}

std::string Names::fresh(llvm::StringRef wanted, llvm::StringRef original) {
  names.push_back({(llvm::isDigit(wanted.front()) ? "value" : "") + wanted.str(),
                   original.empty() ? std::nullopt : std::optional(numberOf(original))});
  return "\1" + std::to_string(names.size() - 1) + ";";
}

const std::string& Names::of(const Function* function) {
  std::string& name = functions[function];
  const llvm::StringRef stem = llvm::StringRef(function->name).split('.').first;
  const bool isDerived = stem.ends_with("_forward") || stem.ends_with("_backward") || stem.ends_with("_tangent") ||
                         stem.ends_with("_kernel");
  if (name.empty()) name = fresh(stem.str() + (isDerived ? "" : "_plain"));
  return name;
}

std::string Names::resolve(llvm::StringRef draft, llvm::function_ref<bool(llvm::StringRef)> isReserved) {
  llvm::StringSet<> needed, visible;
  forEachIdentifier(draft, [&](llvm::StringRef identifier, bool isQualified) {
    if (!isQualified) needed.insert(identifier);
  });
  const auto isTaken = [&](llvm::StringRef word) { return needed.contains(word) || isReserved(word); };
  for (std::size_t at = draft.find('\1'); at < draft.size(); at = draft.find('\1', at + 1))
    ++names[numberOf(draft.substr(at))].uses;

  llvm::StringMap<unsigned> repeats; // of each name that is wanted, in the open scopes
  std::vector<std::vector<std::pair<std::string, llvm::StringRef>>> scopes(1);
  const auto declare = [&](Name& name) {
    const std::string wanted = name.original && names[*name.original].isFinal ? names[*name.original].text : name.text;
    name.text = isTaken(wanted) && !wanted.ends_with('_') ? wanted + "_" : wanted;
    for (unsigned number = std::max(2U, ++repeats[wanted]); isTaken(name.text) || !visible.insert(name.text).second;)
      name.text = llvm::StringRef(wanted).rtrim('_').str() + "_" + std::to_string(number++);
    scopes.back().emplace_back(wanted, name.text);
    name.isFinal = true;
  };
  std::string text;
  for (; !draft.empty(); draft = draft.drop_front()) {
    if (draft[0] == *beginScope) {
      scopes.emplace_back();
    } else if (draft[0] == *endScope) {
      for (const auto& [wanted, given] : scopes.back()) --repeats[wanted], visible.erase(given);
      scopes.pop_back();
    } else if (draft[0] == '\1' || draft[0] == '\2') {
      Name& name = names[numberOf(draft)];
      if (!name.isFinal) declare(name);
      text += draft[0] == '\1' ? name.text : name.uses == 1 ? "[[maybe_unused]] " : "";
      draft = draft.substr(draft.find(';'));
    } else {
      text += draft[0];
    }
  }
  for (auto& [function, name] : functions) name = names[numberOf(name)].text;
  return text;
}

} // namespace sgc
