#include "Emit/Names.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {

void forEachIdentifier(llvm::StringRef code, llvm::function_ref<void(llvm::StringRef, bool)> visit) {
  const auto isInWord = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); };
  for (llvm::StringRef line : llvm::split(code, '\n')) {
    if (line.ltrim().starts_with("//")) continue;
    while (!line.empty()) {
      const llvm::StringRef gap = line.take_until(isInWord), word = line.drop_front(gap.size()).take_while(isInWord);
      line = line.drop_front(gap.size() + word.size());
      if (!word.empty()) visit(word, gap.ends_with("::") || gap.ends_with(".") || gap.ends_with("->"));
    }
  }
}

Names::Names(llvm::StringRef draft) : isDraft(false) {
  forEachIdentifier(draft, [&](llvm::StringRef identifier, bool isQualified) {
    if (!isQualified) global.insert(identifier);
  });
}

std::string Names::fresh(llvm::StringRef wanted) {
  if (isDraft) return "@";
  std::string name = wanted.empty() ? "t0" : wanted.str();
  while (global.contains(name) || !local.insert(name).second)
    name =
        (wanted.empty() ? "t" : wanted.str() + (wanted.ends_with("_") ? "" : "_")) + std::to_string(++suffixes[wanted]);
  return name;
}

const std::string& Names::of(const Value* value) {
  std::string& name = names[value];
  if (name.empty()) name = fresh(value->name);
  return name;
}

const std::string& Names::of(const Function* function) {
  std::string& name = names[function];
  if (name.empty()) {
    const llvm::StringRef stem = llvm::StringRef(function->name).split('.').first;
    name = fresh(stem.ends_with("_forward") || stem.ends_with("_backward") || stem.ends_with("_tangent")
                     ? stem.str()
                     : stem.str() + "_plain");
    global.insert(name);
  }
  return name;
}

void Names::share(const Value* value, const Value* with) { names[value] = of(with); }

void Names::forgetVariables() {
  local.clear();
  suffixes.clear();
}

} // namespace sgc
