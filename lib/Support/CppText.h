// Pieces of C++ that both the frontend and the emitter write.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Support/xxhash.h>

namespace sgc {

// With exactly these bytes: none of them can end it or form a trigraph.
inline std::string stringLiteral(llvm::StringRef bytes) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const char c : bytes) c == '?' ? out << "\\?" : out.write_escaped({&c, 1});
  return '"' + text + '"';
}

// A few hexadecimal digits, to keep names apart when several generated files are compiled as one.
inline std::string shortHash(llvm::StringRef text) { return llvm::utohexstr(llvm::xxh3_64bits(text) >> 16, true, 12); }

// The directives to put before and after code that must not see these macros.
inline std::pair<std::string, std::string> hidingDirectives(llvm::ArrayRef<std::string> macros) {
  std::string before, after;
  for (const std::string& name : macros) {
    before += "#pragma push_macro(\"" + name + "\")\n#undef " + name + "\n";
    after += "#pragma pop_macro(\"" + name + "\")\n";
  }
  return {before, after};
}

} // namespace sgc
