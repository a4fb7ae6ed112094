// What a piece of source may do, with all that it calls. These answers are needed before it is lowered, so they come
// from the syntax, and err towards yes.
#pragma once

#include <clang/AST/Expr.h>

namespace sgc {

class SourceFacts {
public:
  enum Fact : std::uint8_t {
    Writes = 1,      // changes something that it did not make itself
    UsesOutside = 2, // uses a global that can change, or code that the tool cannot see
    AsksThread = 4,  // depends on which of OpenMP's threads runs it, or has a directive
    CastsDown = 8,   // casts a base class to a derived one
  };
  using Facts = unsigned;

  Facts of(const clang::FunctionDecl* function);
  Facts of(const clang::Stmt* statement) { return within(statement, nullptr); }
  // Also if its source cannot be seen.
  bool mayCastDown(const clang::FunctionDecl* function);

private:
  // Writes to the local variables of `owner` do not count.
  Facts within(const clang::Stmt* statement, const clang::FunctionDecl* owner);
  Facts ofCall(const clang::CallExpr* call, const clang::FunctionDecl* owner);

  llvm::DenseMap<const clang::FunctionDecl*, Facts> functions;
  llvm::DenseMap<const clang::Stmt*, Facts>
      expressions; // with no owner, since each is asked about for those around it too
};

} // namespace sgc
