// C++ for pointers and for what they lead to: the user's types and members wherever those can be named, and offsets
// elsewhere.
#pragma once

#include "Analysis/Pointees.h"

namespace sgc {

class Expressions;

struct Term {
  enum Precedence : std::uint8_t { Primary, Unary, Multiplicative, Additive, Relational, Loosest };

  std::string text;
  Precedence precedence = Primary;

  std::string within(Precedence loosest) const { return precedence > loosest ? "(" + text + ")" : text; }
};

struct Lvalue {
  Term pointer, object;
  std::string type;
  SourceType::Reach reach = SourceType::Mutable;
};

std::string spell(Type type);
std::string spell(const SourceType* type); // "void" if it has no name
std::string spellBytes(std::int64_t size, bool interleaved);
// Whether the op adds all the lanes of a tile to one real.
bool addsWide(const Op* op);
// Larger locals are scratch memory, to spare the threads' stacks.
bool isOnStack(const Allocate* op);

class Lvalues {
public:
  Lvalues(const Function& function, Expressions& e);

  std::string pointeeOf(const Value* pointer) const;
  // The type of the numbers that it points to, if that is what they are.
  std::optional<Type> numbersAt(const Value* pointer) const;
  // Whether the pointer's variable is the object itself.
  bool isObject(const Value* pointer) const;

  // The object of this type at the pointer. With "void", the pointer may keep a type of its own.
  Lvalue find(const std::string& type, const Value* pointer, SourceType::Reach needed = SourceType::Mutable);
  // The same for the result of an `index` or a `field`.
  Lvalue moved(const std::string& type, const AddressOp* op);
  // What the access reads or assigns to, unless it has to copy bytes.
  std::optional<Term> inPlace(const ScalarAccess* access);
  // The call of size() that the op amounts to, if any.
  std::optional<Term> vectorSize(const Distance* distance);

private:
  void noteNumbers(const Value* pointer, Type type);
  std::int64_t sizeAt(const Value* pointer) const;

  Expressions& e;
  bool isEntry;
  llvm::DenseMap<const Value*, Type> numbers; // in memory that has no type of the user's
};

} // namespace sgc
