#include "IR/SourceType.h"

#include <llvm/ADT/StringExtras.h>

namespace sgc {

SourceType::Path SourceType::pathTo(std::int64_t offset) const {
  Path path{{this, offset}};
  for (const SourceType* outer = this; offset >= 0 && offset < outer->size; outer = path.back().type) {
    const auto holdsIt = [&](const Member& each) { return each.offset <= offset; };
    if (const SourceType* element = outer->element) {
      const std::string position = std::to_string(offset / element->size);
      path.push_back({element, offset - offset % element->size, position,
                      (outer->first.starts_with('(') ? outer->first : "$") + "[" + position + "]", Mutable});
    } else if (const auto found = llvm::find_if(llvm::reverse(outer->members), holdsIt);
               found != outer->members.rend()) {
      path.push_back(*found);
    } else {
      break;
    }
    path.back().offset = offset -= path.back().offset;
  }
  return path;
}

SourceType::Path outermostObject(SourceType::Path path) {
  // A built-in array stands for its first element, as in C.
  const auto* found = llvm::find_if(path, [](const SourceType::Member& step) {
    return step.offset == 0 && !(step.type->element && step.type->spelling.empty());
  });
  path.truncate(found == path.end() ? 0 : found - path.begin() + 1);
  return path;
}

std::string nameAlong(llvm::StringRef object, llvm::ArrayRef<SourceType::Member> path) {
  std::string name = object.str();
  for (const SourceType::Member& step : path) {
    if (step.word.empty()) continue;
    const bool isPosition = llvm::isDigit(step.word.front());
    if (name.empty() && isPosition) name = "entry";
    // A member's name alone could be a keyword, once its underscores are gone.
    name += (name.empty() ? "its_" : isPosition && llvm::isAlpha(name.back()) ? "" : "_") + step.word;
  }
  return name;
}

} // namespace sgc
