// The address of something that has a symbol, but no name that generated code could use.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"
#include "Support/CppText.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

namespace sgc {

// A shared variable is a static local that every file which compiles its function defines.
enum class SymbolKind : std::uint8_t { Variable, SharedVariable, Function };

// Compilers disagree on whether a variable that holds a string, or a function that returns one, gets the tag of the
// string's ABI in its name, and on whether what is static in an unnamed namespace gets an L. `variable` may be null.
inline std::set<std::string> spellingsOf(const std::string& symbol, const clang::VarDecl* variable) {
  const std::string tag = "B5cxx11";
  llvm::SmallVector<llvm::StringRef> untagged;
  llvm::StringRef(symbol).split(untagged, tag);
  std::set<std::string> all{symbol, llvm::join(untagged, "")};
  const std::string unnamed = "_GLOBAL__N_1";
  for (const std::string& each : std::set(all))
    for (const std::size_t start : {each.find(unnamed), each.rfind(unnamed)})
      if (start != std::string::npos) all.insert(std::string(each).insert(start + unnamed.size(), "L"));
  if (!variable) return all;
  const std::string name = std::to_string(variable->getName().size()) + variable->getName().str();
  for (std::string each : std::set(all))
    if (const std::size_t start = each.rfind(name), end = start + name.size(); start != std::string::npos)
      all.insert(each.compare(end, tag.size(), tag) == 0 ? each.erase(end, tag.size()) : each.insert(end, tag));
  return all;
}

// Gives null if there is no such symbol. `more` goes at global scope too.
inline NativeCall* addressOfSymbol(FunctionBuilder& b, const std::string& symbol, SymbolKind kind,
                                   const std::string& more = "") {
  const std::string name = "sg_symbol_" + shortHash(symbol + b.unit.home);
  NativeCall* op =
      b.native("disguised(address(&::" + name + "))",
               {.pure = true, .contained = true, .neverThrows = true, .isConstant = true}, {}, Type(Scalar::Ptr));
  const std::string declared =
      kind == SymbolKind::SharedVariable
          ? "SG_SHARED_VARIABLE(" + name + ", " + stringLiteral(symbol) + ")"
          : (kind == SymbolKind::Function ? "static void " + name + "()" : "static char " + name) +
                " __attribute__((weakref(" + stringLiteral(symbol) + ")))";
  // Several generated files may be compiled as one.
  op->declaration = b.module.keep("#ifndef " + name + "\n#define " + name + " " + name + "\nSG_BEGIN_WEAK\n" +
                                  declared + ";\nSG_END_WEAK\n" + more + "#endif\n");
  return op;
}

} // namespace sgc
