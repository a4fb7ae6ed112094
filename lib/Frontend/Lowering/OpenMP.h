// OpenMP's directives, lowered to what one thread of the team does.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

#include <clang/AST/StmtOpenMP.h>

namespace sgc {

class OpenMPLowering {
public:
  // Lowers an ordinary statement, in the scope that is open.
  using LowerStatement = std::function<void(const clang::Stmt*)>;

  OpenMPLowering(FunctionBuilder& b, LowerStatement lowerStatement) : b(b), lowerStatement(std::move(lowerStatement)) {}

  void lower(const clang::OMPExecutableDirective* directive);

  // Every loop statement comes through these two, since a directive may have shared it out.
  void markLoop(const clang::Stmt* statement, Loop* loop) const;
  void lowerIteration(const clang::Stmt* statement, llvm::function_ref<void()> lowerBody);

private:
  struct SharedLoop {
    const clang::OMPLoopDirective* directive = nullptr;
    const clang::Stmt *outermost = nullptr, *innermost = nullptr; // of the loops that it collapses
    Value *ordinal = nullptr, *total = nullptr, *chunk = nullptr; // the first is the address of a count
  };

  void lowerConstruct(const clang::OMPExecutableDirective* directive);
  void lowerRegion(const clang::OMPExecutableDirective* directive);
  void declareRange(const clang::CXXForRangeStmt* loop);
  void lowerSharedLoop(const clang::OMPLoopDirective* directive);
  void lowerSections(const clang::OMPExecutableDirective* directive);
  void lowerPiece(Value* ordinal, Value* total, llvm::function_ref<void()> lowerWork);
  void lowerScoped(const clang::Stmt* statement);
  Value* evaluate(const clang::Expr* expression);

  FunctionBuilder& b;
  LowerStatement lowerStatement;
  SharedLoop shared;
};

// Null unless the function asks OpenMP about the caller's team.
Value* lowerQuestion(FunctionBuilder& b, const clang::FunctionDecl* callee);

} // namespace sgc
