// C++ expressions for the values of one function.
#pragma once

#include "Target/Cpp/Lvalues.h"
#include "Target/Cpp/Variables.h"
#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/Twine.h>

namespace sgc {

class Expressions {
public:
  const Pointees& pointees;
  Variables& variables;
  const Inlining inlining;
  Lvalues lvalues;

  Expressions(const Function& function, const Pointees& pointees, Variables& variables);

  std::string typeOf(const Value* value) const;
  // Its variable, or else how it is computed.
  Term value(const Value* value);
  // The same, but the address of an object. That may have a more exact type than `void*`.
  Term term(const Value* value);
  // As an argument of the runtime's functions. A pointer to a class would let the user's functions overload those.
  std::string of(const Value* value);
  std::string list(llvm::ArrayRef<Value*> values);
  // For where there is no such lookup.
  std::string typedList(llvm::ArrayRef<Value*> values);
  // `value`, ready to be assigned to `target`. Only pointers can differ in type.
  Term convertedTo(const Value* target, const Value* value);
  // An untyped pointer or any number, as the C++ type of `to`.
  Term converted(const Value* to, const std::string& text) const;
  // An index, as a subscript.
  Term position(const Value* index);
  Term compute(const Op* op);
  // The statement for a store or an accumulate, without its mask.
  std::string write(const ScalarWrite* op);

private:
  Term call(const llvm::Twine& callee, const Op* op) { return {(callee + "(" + list(op->operands) + ")").str()}; }
  Term exactly(const std::string& pointee, const Value* value);
  Term binary(const BinaryOp* op);
  Term distance(const Distance* op);
  std::optional<Term> arithmetic(const Op* op);
  std::optional<Term> pointer(const Op* op);
  std::string lanePointers(const ScalarAccess* access);
  Term read(const Load* op);
  Term rowAccess(const RowAccess* op);
  std::string nativeCall(const NativeCall* op);
  std::string runtimeCall(const RuntimeCall* op);
};

} // namespace sgc
