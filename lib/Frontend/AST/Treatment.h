// What becomes of a call: its callee is lowered from source, replaced from the prelude, or called natively.
#pragma once

#include <clang/AST/Decl.h>

namespace sgc {

enum class Treatment : std::uint8_t {
  Native,   // it has no source here, or none that could have a derivative
  OnDemand, // lowered only if a derivative passes through the call
  Lowered,
};

// The caller is null for code that the tool makes up.
Treatment treatmentOf(const clang::FunctionDecl* callee, const clang::FunctionDecl* caller);
// Whether it is a member of a plain class, or a function that belongs to no other.
bool isPlainFunction(const clang::FunctionDecl* function);

// Where in the prelude to look for a replacement.
struct ModelName {
  std::string group, name;
  bool takesOriginal = false; // the function itself may be its first template argument
};
std::optional<ModelName> modelName(const clang::FunctionDecl* function);

} // namespace sgc
