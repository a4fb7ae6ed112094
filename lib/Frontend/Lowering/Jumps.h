// A goto is an early exit that ends at its label. It stores the label's number, and all is skipped until then.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

class Jumps {
public:
  explicit Jumps(FunctionBuilder& b) : b(b) {}

  // Lets a goto reach the labels of these statements while `lower` runs.
  void withLabelsOf(llvm::ArrayRef<const clang::Stmt*> statements, llvm::function_ref<void()> lower);
  void jump(const clang::GotoStmt* statement);
  void land(const clang::LabelStmt* label);
  Value* isJumping() { return b.ne(b.load(target(), Scalar::U32), b.zero(Scalar::U32)); }
  Value* isJumpingTo(const clang::LabelStmt* label) { return b.eq(b.load(target(), Scalar::U32), numberOf(label)); }

private:
  Value* target();
  Value* numberOf(const clang::LabelStmt* label);

  FunctionBuilder& b;
  Value* place = nullptr;
  llvm::DenseMap<const clang::LabelStmt*, unsigned> numbers;
  llvm::SmallVector<const clang::LabelStmt*> reachable;
};

bool hasJumpTo(const clang::LabelStmt* label, llvm::ArrayRef<const clang::Stmt*> statements);
// Whether a goto in the statement goes to a label outside it.
bool jumpsOutOf(const clang::Stmt* statement);

} // namespace sgc
