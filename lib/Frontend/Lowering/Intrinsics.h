// What the prelude asks of the frontend directly. prelude/intrinsics.h says what each one means.
#pragma once

#include "Frontend/Lowering/Calls.h"

namespace sgc {

Value* lowerIntrinsic(FunctionBuilder& b, const CallSite& call);
// `arguments` point to objects of `types`.
Value* callPrimitive(FunctionBuilder& b, std::string rule, llvm::ArrayRef<Value*> arguments,
                     llvm::ArrayRef<clang::QualType> types);
// A derivative can pass through a primitive only in types that the runtime can take apart.
void requireDifferentiableType(FunctionBuilder& b, Op* primitive, clang::QualType type);

} // namespace sgc
