// OpenMP's loops, run as a team of one thread would. What could come out otherwise in a larger team is refused.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

#include <clang/AST/StmtOpenMP.h>

namespace sgc {

class OpenMPLowering {
public:
  explicit OpenMPLowering(FunctionBuilder& b) : b(b) {}

  // `lowerPart` lowers an ordinary statement.
  void lower(const clang::OMPExecutableDirective* directive, llvm::function_ref<void(const clang::Stmt*)> lowerPart);

private:
  FunctionBuilder& b;
  bool isInParallelLoop = false;
};

} // namespace sgc
