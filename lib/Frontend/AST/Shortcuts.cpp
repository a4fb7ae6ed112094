#include "Frontend/AST/Shortcuts.h"

#include "Frontend/AST/EffectTable.h"
#include "Frontend/AST/Library.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

namespace sgc {
using namespace clang;

namespace {

// Such as "tools/roots.hpp".
StringRef headerOf(const FunctionDecl* function) {
  const SourceManager& sources = function->getASTContext().getSourceManager();
  return sources.getFilename(sources.getExpansionLoc(patternOf(function)->getLocation())).rsplit("boost/math/").second;
}

// These are recurrences with no case for any value of a real.
bool isPlainRecurrence(StringRef header, StringRef name) {
  return llvm::is_contained({"pow.hpp", "gegenbauer.hpp", "jacobi.hpp"}, header) ||
         llvm::is_contained({"chebyshev_next", "hermite_next", "laguerre_next", "legendre_next"}, name);
}

} // namespace

SourceKind sourceKindOf(const FunctionDecl* function) {
  using enum SourceKind;
  const StringRef name = simpleName(function);
  if (isEigen(function)) return isListed(function, Listed::NotSmooth) ? Misleading : Other;
  if (isInNamespace(function, "glm")) return isListed(function, Listed::NotSmooth) ? Misleading : Plain;
  if (isInNamespace(function, "boost") && isListed(function, Listed::CutsSteps)) {
    const CXXRecordDecl* tag = function->parameters().back()->getType()->getAsCXXRecordDecl();
    const bool interpolates = name == "integrate_times" && tag && simpleName(tag) == "dense_output_stepper_tag";
    return interpolates ? Other : Integrator;
  }
  if (!isInNamespace(function, "boost::math")) return Other;
  StringRef header = headerOf(function);
  if (header.consume_front("special_functions/")) return isPlainRecurrence(header, name) ? Plain : Misleading;
  if (header == "distributions/normal.hpp") return Plain; // which has no shortcuts, and so can fill a tile
  if (header.starts_with("distributions/")) {
    const bool isCheck = name.starts_with("check_") || name.starts_with("verify_");
    const bool isMoment =
        isPublicInBoostMath(function) && !name.ends_with("pdf") && !name.ends_with("cdf") && name != "quantile";
    return isCheck || isMoment || (ownerOf(function) && isPublicInBoostMath(ownerOf(function))) ? Plain : Misleading;
  }
  if (header.starts_with("policies/")) return name == "raise_error" ? Thrower : Plain;
  return llvm::is_contained({"tools/roots.hpp", "tools/toms748_solve.hpp", "tools/minima.hpp"}, header) ? RootFinder
                                                                                                        : Other;
}

bool isPublicInBoostMath(const Decl* decl) {
  const auto* space = dyn_cast<NamespaceDecl>(decl->getDeclContext());
  return space && simpleName(space) == "math" && isInNamespace(decl, "boost::math");
}

std::optional<ModelName> correctionName(const FunctionDecl* function) {
  const CXXRecordDecl* result = function->getReturnType()->getAsCXXRecordDecl();
  const std::string name = simpleName(function).str();
  if (isInNamespace(function, "glm") && result && (simpleName(result) == "qua" || name == "axis"))
    return ModelName{"glm_quaternion", name};
  if (isInNamespace(function, "glm") && name == "decompose") return ModelName{"glm_matrix", name};
  if (isInNamespace(function, "boost::math::quadrature") && function->getReturnType()->isRealFloatingType())
    return ModelName{"boost_quadrature", name};
  return std::nullopt;
}

} // namespace sgc
