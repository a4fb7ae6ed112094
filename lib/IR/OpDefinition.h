// The means to define an op. docs/contributing.md has an example.
#pragma once

#include "IR/SourceType.h"

#include <llvm/ADT/Hashing.h>

// In the struct of an op, which must be final.
#define DECLARE_OP                                                                                                     \
  const OpInfo& info() const override { return definition; }                                                           \
  static const OpInfo& definition

// In a source file: gives the op its name in the text, and registers it.
#define DEFINE_OP(Type, name) const OpInfo& Type::definition = OpInfo::add(describeOp<Type>(name))

// Each gives an operand a name and a type that the verifier checks. The last two forms can only come last.
#define OPERAND(position, accepts, name)                                                                               \
  Value*& name() { return operands[position]; }                                                                        \
  Value* name() const { return operands[position]; }                                                                   \
  static constexpr OperandInfo operand##position { #name, OperandInfo::accepts, OperandInfo::One }
#define OPTIONAL_OPERAND(position, accepts, name)                                                                      \
  Value* name() const { return operands.size() > (position) ? operands[position] : nullptr; }                          \
  static constexpr OperandInfo operand##position { #name, OperandInfo::accepts, OperandInfo::Optional }
#define OPERANDS(position, accepts, name)                                                                              \
  llvm::ArrayRef<Value*> name() const { return llvm::ArrayRef(operands).drop_front(position); }                        \
  static constexpr OperandInfo operand##position { #name, OperandInfo::accepts, OperandInfo::Many }

namespace sgc {

template <class T> std::vector<OperandInfo> operandsOf() {
  std::vector<OperandInfo> all;
#define COLLECT(k)                                                                                                     \
  if constexpr (requires { T::operand##k; }) all.push_back(T::operand##k);
  // clang-format off
  COLLECT(0) COLLECT(1) COLLECT(2) COLLECT(3) COLLECT(4) COLLECT(5) COLLECT(6) COLLECT(7) COLLECT(8) COLLECT(9) COLLECT(10)
  // clang-format on
#undef COLLECT
      return all;
}

template <class T> OpInfo describeOp(llvm::StringRef name) {
  static_assert(std::is_final_v<T>);
  return {
      .name = name,
      .operands = operandsOf<T>(),
      .create = [] { return std::unique_ptr<Op>(new T); },
      .copy = [](const Op& op) { return std::unique_ptr<Op>(new T(*op.as<T>())); },
      .haveSameAttributes = [](const Op& a, const Op& b) { return a.as<T>()->attributes() == b.as<T>()->attributes(); },
      .hashAttributes = []([[maybe_unused]] const Op& op) -> std::size_t {
        // The first is enough to tell most apart, as an offset does fields.
        if constexpr (!T::attributeNames.empty())
          if constexpr (requires { llvm::hash_value(std::get<0>(op.as<T>()->attributes())); })
            return llvm::hash_value(std::get<0>(op.as<T>()->attributes()));
        return 0;
      },
      .transcribeAttributes = [](Op& op, AttributeText& text) { transcribe(*op.as<T>(), text); }};
}

} // namespace sgc
