// The text of directives and macros.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace sgc {

std::string spelling(llvm::ArrayRef<clang::Token> tokens, const clang::Preprocessor& preprocessor);
// The raw tokens that follow the directive's name, which is at `where`.
std::vector<clang::Token> restOfDirective(clang::SourceLocation where, const clang::Preprocessor& preprocessor);
// The first word of the pragma that is about to be read.
llvm::StringRef pragmaNamespace(const clang::Preprocessor& preprocessor);

// The names in a file's conditions, but for its include guard.
std::vector<const clang::IdentifierInfo*> macrosTestedIn(clang::FileID file, const clang::Preprocessor& preprocessor);
// From what follows `#define `.
clang::MacroInfo* parseDefinition(llvm::StringRef text, clang::Preprocessor& preprocessor);

// Each of these takes a range from an #if to its #endif.
// What any of its branches defines or undefines.
std::vector<const clang::IdentifierInfo*> macrosSetIn(clang::SourceRange group,
                                                      const clang::Preprocessor& preprocessor);
// X, if it is just `#ifndef X`, `#define X ...`, `#endif`.
const clang::IdentifierInfo* macroGivenDefault(clang::SourceRange group, const clang::Preprocessor& preprocessor);
// Whether it only defines macros as attributes of a symbol's visibility or as nothing, as a shared library's header
// does.
bool onlyChoosesVisibility(clang::SourceRange group, const clang::Preprocessor& preprocessor);

struct MacroDefinitionText {
  std::string head, body; // "SQUARE(x)" and "x * x"
};
// Nothing if a copy under another name would not expand alike, or could not be another macro's argument.
std::optional<MacroDefinitionText> comparableDefinition(const clang::IdentifierInfo* name,
                                                        const clang::MacroInfo& macro,
                                                        const clang::Preprocessor& preprocessor);
// Its whole expansion, if that is arithmetic on literals.
std::optional<std::string> numberOf(const clang::MacroInfo& macro, const clang::Preprocessor& preprocessor);

} // namespace sgc
