// The address of something that has a symbol, but no name that generated code could use.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"
#include "Support/CppText.h"

namespace sgc {

enum class SymbolKind : bool { Variable, Function };

// Compilers disagree on whether the name of a variable that holds a string gets the tag of the string's ABI.
inline std::string withOtherAbiTag(std::string symbol, const clang::VarDecl* variable) {
  constexpr llvm::StringRef tag = "B5cxx11";
  const std::string name = std::to_string(variable->getName().size()) + variable->getName().str();
  const std::size_t start = symbol.rfind(name), end = start + name.size();
  if (start == std::string::npos) return symbol;
  return llvm::StringRef(symbol).substr(end).starts_with(tag) ? symbol.erase(end, tag.size()) : symbol.insert(end, tag);
}

// Gives null if there is no such symbol. `more` goes at global scope too.
inline NativeCall* addressOfSymbol(FunctionBuilder& b, const std::string& symbol, SymbolKind kind,
                                   const std::string& more = "") {
  const std::string name = "sg_symbol_" + shortHash(symbol + b.unit.home);
  NativeCall* op = b.native("disguised(address(&::" + name + "))",
                            {.pure = true, .contained = true, .neverThrows = true}, {}, Type(Scalar::Ptr));
  const std::string declared = kind == SymbolKind::Function ? "void " + name + "()" : "char " + name;
  // Several generated files may be compiled as one.
  op->declaration =
      b.module.keep("#ifndef " + name + "\n#define " + name + " " + name + "\nSG_BEGIN_WEAK\nstatic " + declared +
                    " __attribute__((weakref(" + stringLiteral(symbol) + ")));\nSG_END_WEAK\n" + more + "#endif\n");
  return op;
}

} // namespace sgc
