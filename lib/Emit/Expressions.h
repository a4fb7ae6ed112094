// C++ expressions for the values of one function.
#pragma once

#include "Emit/Names.h"
#include "Target/Simd/LaneOps.h"

#include <llvm/ADT/DenseSet.h>

namespace sgc {

// Whether the op adds all the lanes of a tile to one real.
bool addsWide(const Op* op);

class Expressions {
public:
  Expressions(const Function& function, Names& names);

  // Whether the op is written where it is used, and needs no statement.
  bool isInlined(const Op* op) const { return inlined.contains(op); }
  bool isUsed(const Value* value) const { return uses.contains(value) && !mayGoUnused.contains(value); }

  static std::string spell(Type type);
  std::string typeOf(const Value* value) const;
  std::string of(const Value* value) { return term(value).text; }
  // `value`, converted to the C++ type of `target`. Only pointers can differ.
  std::string convertedTo(const Value* target, const Value* value);
  std::string list(llvm::ArrayRef<Value*> values);
  // What an op with one result computes.
  std::string computation(const Op* op) { return compute(op).text; }
  // The statement for a store or an accumulate, without its mask.
  std::string write(const ScalarWrite* op);
  std::string pointerTo(std::optional<Type> pointee, const Value* pointer) {
    return pointerTerm(pointee, pointer).text;
  }
  std::optional<Type> pointeeOf(const Value* pointer) const;
  // A number of bytes, for one element or for a whole tile.
  static std::string bytes(std::int64_t size, bool interleaved);

private:
  enum Precedence : std::uint8_t { Primary, Unary, Product, Sum, Other };
  struct Term {
    std::string text;
    Precedence precedence = Primary;
    std::string within(Precedence loosest) const { return precedence > loosest ? "(" + text + ")" : text; }
  };

  void chooseInlined(const Block* block);
  void inferPointee(Value* pointer, Type type);

  Term term(const Value* value);
  Term pointerTerm(std::optional<Type> pointee, const Value* pointer);
  static Term constant(const Value* value);
  Term compute(const Op* op);
  Term binary(const BinaryOp* op);
  Term address(const AddressOp* op);
  Term position(const Value* index);
  std::string place(const ScalarAccess* access);
  std::string lanePointers(const ScalarAccess* access);
  Term read(const Load* op);
  std::string nativeCall(const NativeCall* op);
  std::string runtimeCall(const RuntimeCall* op);
  std::optional<Term> arithmetic(const Op* op);
  std::optional<Term> pointer(const Op* op);
  Term call(const llvm::Twine& callee, const Op* op) { return {(callee + "(" + list(op->operands) + ")").str()}; }
  Term converted(const Value* to, const std::string& text) const;

  Names& names;
  llvm::DenseMap<const Value*, unsigned> uses;
  llvm::DenseSet<const Value*> mayGoUnused; // operands that their users do not spell
  llvm::DenseSet<const Op*> inlined;
  llvm::DenseMap<const Value*, Type> pointees; // other pointers are to bytes
};

} // namespace sgc
