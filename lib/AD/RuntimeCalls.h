// Calls into the runtime's <shardgrad/ad/...> that the passes add.
#pragma once

#include "IR/Builder.h"

#include <llvm/ADT/Twine.h>

namespace sgc {

// `text` is C++, where $N is operand N and `tape` is in scope. The call may keep things on the tape.
inline Op* callRuntime(Builder& b, const llvm::Twine& text, llvm::ArrayRef<Value*> operands,
                       llvm::ArrayRef<Type> results = {}) {
  Op* op = b.create(Kind::Opaque, operands, results)->set(Flag::Retained);
  op->text = b.module.keep(text.str());
  op->numbers.assign(operands.size(), 0);
  return op;
}

// The same for a call that changes no memory that the code can see.
inline Op* askRuntime(Builder& b, const llvm::Twine& text, llvm::ArrayRef<Value*> operands,
                      llvm::ArrayRef<Type> results = {}) {
  return callRuntime(b, text, operands, results)->set(Flag::Contained)->set(Flag::Repeatable);
}

// The last argument of a call that allocates or frees, if the type is over-aligned.
inline std::string alignmentArgument(const Op* op) {
  return op->alignment() == 0 ? "" : ", std::align_val_t{" + std::to_string(op->alignment()) + "}";
}

} // namespace sgc
