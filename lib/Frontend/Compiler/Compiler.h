// The compiler that will build the generated file. The tool runs it to learn how it will read the user's code.
#pragma once

#include "Frontend/Compiler/CompileCommand.h"
#include "Frontend/Compiler/MacroHistory.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringMap.h>

namespace sgc {

// Operators of the preprocessor whose answers depend on the compiler.
constexpr llvm::StringRef featureTests[] = {"__has_attribute",     "__has_builtin",
                                            "__has_c_attribute",   "__has_constexpr_builtin",
                                            "__has_cpp_attribute", "__has_declspec_attribute",
                                            "__has_extension",     "__has_feature",
                                            "__has_warning",       "__is_identifier"};
// In `Compiler::macros`, each of those that the compiler has expands to this.
constexpr llvm::StringRef featureAnswer = "__shardgrad_answer";

class Compiler {
public:
  llvm::StringMap<std::string> macros;    // predefined or set by a flag: each one's #define line
  std::vector<std::string> systemFolders; // in the order of search
  std::string target;

  static llvm::Expected<Compiler> examine(const CompileCommand& command, const ParseOptions& options);

  // Preprocesses the source, the first time.
  const MacroHistory& history();
  // The number that a call of one of the `featureTests` gives.
  const std::string& answer(const std::string& test);
  // The value of an integer constant expression that follows `declarations`.
  std::optional<unsigned> evaluate(const std::string& declarations, const std::string& expression) const;

private:
  struct Outcome {
    bool succeeded = false;
    std::string output, messages;
  };

  Outcome run(llvm::ArrayRef<llvm::StringRef> action, llvm::StringRef source) const;

  std::vector<std::string> words;
  bool isC = false;
  std::vector<std::string> userFolders; // as flags
  std::string includes;                 // of the forced files and the source, as directives
  std::optional<MacroHistory> knownHistory;
  llvm::StringMap<std::string> answers;
};

} // namespace sgc
