// The copies of variables that an OpenMP directive's clauses give each thread.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

#include <clang/AST/StmtOpenMP.h>

namespace sgc {

class PrivateVariables {
public:
  // Whether it is such a clause, in a form that this handles.
  static bool canLower(const clang::OMPClause* clause);
  // Declares the copies that start each iteration of a shared loop with no value, and so need not outlast it.
  static void declareForIteration(FunctionBuilder& b, const clang::OMPExecutableDirective* directive);

  // Declares the others in the open scope. The variables' names then stand for the copies.
  PrivateVariables(FunctionBuilder& b, const clang::OMPExecutableDirective* directive);

  // For `lastprivate`.
  void copyOut();
  // Combines each reduction's copy with its variable.
  void reduce();

private:
  struct Reduction {
    const clang::Expr *left, *right, *combination;
    Value *total = nullptr, *own = nullptr, *count = nullptr; // the last is null for a single object
  };

  void declareReduction(const clang::Expr* item, Reduction reduction);
  void initializeElement(const Reduction& reduction, Value* place, Value* original);

  FunctionBuilder& b;
  const clang::OMPExecutableDirective* directive;
  std::vector<Reduction> reductions;
  llvm::DenseMap<const clang::Expr*, Value*> originals; // of the items of `lastprivate`
};

} // namespace sgc
