#include "Emit/HiddenMacros.h"

#include "Emit/Names.h"

#include <llvm/Support/FormatVariadic.h>

namespace sgc {

void hideMacros(const MacroNames& macros, std::string& file) {
  const std::size_t start = file.find("#include <shardgrad/");
  llvm::StringSet<> used;
  forEachIdentifier(llvm::StringRef(file).substr(start), [&](llvm::StringRef name, bool) { used.insert(name); });
  std::vector<std::string> hidden = macros.users;
  std::ranges::copy_if(macros.others, std::back_inserter(hidden),
                       [&](const auto& name) { return used.contains(name); });

  std::string before, after;
  for (const std::string& name : hidden) {
    before += llvm::formatv("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    after += llvm::formatv("#pragma pop_macro(\"{0}\")\n", name);
  }
  file.insert(start, before).append(after);
}

} // namespace sgc
