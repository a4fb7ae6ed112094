// Makes Eigen's source plain loops, with the layouts that the real compiler gives it.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace sgc {

// With `keepsAssertions`, Eigen has those even under NDEBUG.
std::unique_ptr<clang::PPCallbacks> simplifyEigen(clang::Preprocessor& preprocessor, bool keepsAssertions);

} // namespace sgc
