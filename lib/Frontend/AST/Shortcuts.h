// Which functions of Eigen, Boost and glm may be differentiated from their source. A shortcut, such as an early return
// for a whole-number shape, has the right value there but the wrong slope. The names are in the effect table, but
// Boost.Math goes by its headers.
#pragma once

#include "Frontend/AST/Treatment.h"

namespace sgc {

enum class SourceKind : std::uint8_t {
  Other,      // it is code like any library's
  Plain,      // a closed formula, a check or an accessor, which costs less lowered than called
  Misleading, // it has tables or shortcuts, so it is never lowered
  RootFinder, // its result depends on the function that it is given through comparisons, or through a few steps
  Integrator, // it cuts the last step short to reach a time, unless whole steps land on that
  Thrower,    // it formats an error and throws it
};

SourceKind sourceKindOf(const clang::FunctionDecl* function);
// Whether it is directly in boost::math, and so part of that library's interface.
bool isPublicInBoostMath(const clang::Decl* decl);
// Where the prelude may have a function that mends the slopes of this one's shortcuts.
std::optional<ModelName> correctionName(const clang::FunctionDecl* function);

} // namespace sgc
