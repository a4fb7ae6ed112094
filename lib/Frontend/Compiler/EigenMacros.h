// Makes Eigen's source plain loops, with the layouts that the real compiler gives it.
#pragma once

#include <clang/Lex/Preprocessor.h>

namespace sgc {

std::unique_ptr<clang::PPCallbacks> simplifyEigen(clang::Preprocessor& preprocessor);

} // namespace sgc
