// Calls: each goes to a lowered function, to the prelude, to a custom rule, or to native code.
#pragma once

#include "Frontend/Lowering/FunctionBuilder.h"

namespace sgc {

// A call, with its arguments already lowered.
struct CallSite {
  const clang::FunctionDecl* callee = nullptr; // null if it is called through `pointer`
  Value* pointer = nullptr;
  Value* self = nullptr;
  Values arguments = {};
  llvm::SmallVector<clang::QualType, 4> types = {}; // of the parameters, and of any further arguments
  clang::QualType resultType = {};
  Value* destination = nullptr; // for a class result
  bool isVirtual = false;
  std::optional<DynamicType> base = {}; // that a constructor or destructor is called for
  clang::QualType memberPointer = {};   // the type of `pointer` and `adjustment` together, if they lead to a member
  Value* adjustment = nullptr;

  Values operands() const; // as the callee takes them
};

// Each returns the scalar or the address that the call gives, or null.
Value* lowerCall(FunctionBuilder& b, const clang::CallExpr* expression, Value* destination);
Value* emitCall(FunctionBuilder& b, const CallSite& call);
Value* callPrelude(FunctionBuilder& b, const PreludeCall& call, llvm::ArrayRef<Value*> arguments, Value* destination);

// A call that passes on the arguments of the function being lowered.
CallSite forwardedCall(FunctionBuilder& b, const clang::FunctionDecl* callee);

} // namespace sgc
