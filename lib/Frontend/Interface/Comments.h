#pragma once

#include <clang/AST/Decl.h>

#include <string>

namespace sgc {

// The text of the comment on the lines just above a declaration, or of the one beside a field. Any style counts.
// It is valid UTF-8, whatever the encoding of the file.
std::string commentOn(const clang::Decl* decl);

} // namespace sgc
