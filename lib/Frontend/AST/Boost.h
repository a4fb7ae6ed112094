// Which parts of Boost.Math may be differentiated from their source.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

enum class BoostMathPart : std::uint8_t {
  Other,      // it is not in Boost.Math, or is code like any library's
  Plain,      // a closed formula, a check or an accessor, which costs less lowered than called
  Opaque,     // its source would give a derivative that misleads, since it has tables and shortcuts for single points
  RootFinder, // its result depends on the function that it is given through comparisons, or through a few steps
  Thrower,    // it formats an error and throws it
};

BoostMathPart boostMathPartOf(const clang::FunctionDecl* function);
// Whether it is directly in boost::math, and so part of that library's interface.
bool isPublicInBoostMath(const clang::Decl* decl);

} // namespace sgc
