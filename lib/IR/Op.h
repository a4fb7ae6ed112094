// What every op has, and must say about itself. The ops are in lib/Ops, and OpDefinition.h has the means to write one.
#pragma once

#include "IR/Effects.h"
#include "IR/Location.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <vector>

namespace sgc {

class Adjoints;
class AttributeText;
class Builder;
class Tangents;
struct Function;

struct OperandInfo {
  enum Accepts : std::uint8_t { Any, Bool, Size, Offset, Real, Pointer };
  enum Count : std::uint8_t { One, Optional, Many };

  llvm::StringRef name;
  Accepts accepts;
  Count count;
};

// One for each kind of op.
struct OpInfo {
  llvm::StringRef name;
  std::vector<OperandInfo> operands;
  std::unique_ptr<Op> (*create)();
  std::unique_ptr<Op> (*copy)(const Op&);
  bool (*haveSameAttributes)(const Op&, const Op&);
  std::size_t (*hashAttributes)(const Op&);
  void (*transcribeAttributes)(Op&, AttributeText&);
  std::size_t number = 0; // its place in the registry

  static const OpInfo& add(OpInfo info);
  static const OpInfo* named(llvm::StringRef name);
};

struct Op {
  Values operands;
  Values results;
  llvm::SmallVector<Block*, 0> blocks;
  const Location* location = nullptr;
  Block* parent = nullptr;

  virtual ~Op() = default;
  virtual const OpInfo& info() const = 0;

  // An op that lacks one of these three does not compile. It lists its accesses in the order of its operands.
  virtual void declareEffects(Effects& e) const = 0;
  // Appends, after the op, what computes the tangents of its results and of what it writes.
  virtual void forward(Tangents& t) = 0;
  // Appends what passes the cotangents of those on to its operands and to what it reads.
  virtual void reverse(Adjoints& d) = 0;

  // Whether nothing that it gives or writes has a derivative. Otherwise its reals depend on all those that it takes.
  virtual bool isPassive() const { return false; }
  // What the verifier should check, besides the number and the types of the operands.
  virtual bool isWellFormed() const { return blocks.empty() && (effect() > Effect::Read || results.size() == 1); }
  // A simpler value equal to its result, or null. The op need not be in a block.
  virtual Value* fold(Builder& /*b*/) const { return nullptr; }
  // For an op that the targets do not know: appends other ops that do the same, and returns its results.
  virtual std::optional<Values> expand(Builder& /*b*/) const { return std::nullopt; }
  // Calls `flow(from, to)` for each value that it passes unchanged to or from a block or a function.
  virtual void forEachTransfer(llvm::function_ref<void(const Value*, const Value*)> /*flow*/) const {}
  // The function that it runs, or may have run later.
  virtual Function* referencedFunction() const { return nullptr; }

  // Whether it is of any of these kinds, or families of kinds.
  template <class... T> bool is() const { return (isA<T>() || ...); }
  template <class T> T* as() { return isA<T>() ? static_cast<T*>(this) : nullptr; }
  template <class T> const T* as() const { return isA<T>() ? static_cast<const T*>(this) : nullptr; }

  Value* result() const { return results.front(); }
  Block* body() const { return blocks.front(); }

  Effects effects() const {
    Effects e;
    declareEffects(e);
    return e;
  }
  Effect effect() const { return effects().strongest; }
  bool isPure() const { return effect() == Effect::None; }
  // What it reads through an operand, if anything.
  std::optional<Access> readThrough(unsigned position) const;
  Values readPointers() const;
  Values writtenPointers() const; // freed ones included

  std::tuple<> attributes() const { return {}; }
  static constexpr llvm::StringRef attributeNames = "";

protected:
  Op() = default;
  Op(const Op&) = default;

private:
  template <class T> bool isA() const {
    if constexpr (std::is_final_v<T>) return &info() == &T::definition;
    // The passes ask this all the time, and dynamic_cast is slow to say no.
    static std::vector<std::optional<bool>> answers;
    const std::size_t number = info().number;
    if (number >= answers.size()) answers.resize(number + 1);
    if (!answers[number]) answers[number] = dynamic_cast<const T*>(this) != nullptr;
    return *answers[number];
  }
};

template <class T> T* Value::definedBy() const { return op ? op->as<T>() : nullptr; }

} // namespace sgc
