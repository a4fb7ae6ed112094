// Runtime functions that know their own transpose. Each takes pointers to objects, and gives a pointer to its result.
#pragma once

#include "Ops/External.h"

namespace sgc {

struct Primitive : ExternalOp {
  llvm::StringRef resultType;
  bool recorded = false; // its operands are followed by their shadows, and its result by its shadow and a record

  void declareEffects(Effects& e) const override;
  void reverse(Adjoints& d) override;
  bool isWellFormed() const final;

protected:
  // Appends, in front of this op, what makes a whole value of the tangent of an operand.
  Value* wholeTangent(Tangents& t, unsigned position);
};

// Each line is a header in <shardgrad/ad/...>.
NAMED_ENUM(LinearRule, Realign, Gather, Sum, SumOfTangents, ShareResults, // collectives.h
           Roll,                                                          // roll.h
           Take, TakeGroups, ScatterAdd, ScatterAddGroups,                // indexed.h
           TakeLater, PlanDistinct, TakeDistinct, BlankSums,              // distinct.h
           Keep, WholeTangent);                                           // tangents.h

// One that is linear in its first argument, and takes the rest as data.
struct LinearPrimitive final : Primitive {
  DECLARE_OP;
  LinearRule rule = {};
  ATTRIBUTES(rule, arguments, resultType, recorded, refusal);

  // Whether the result may have the very elements of the first argument, and their shadows.
  bool mayShareElements() const { return rule == LinearRule::Realign || rule == LinearRule::Roll; }

  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override;
};

// Null unless the op is one with this rule.
auto* withRule(auto* op, LinearRule rule) {
  auto* primitive = op ? op->template as<LinearPrimitive>() : nullptr;
  return primitive && primitive->rule == rule ? primitive : nullptr;
}

// Hands the entry point's result, at operand 1, to the caller's place for it.
struct Deliver final : Primitive {
  DECLARE_OP;
  bool copies = false; // in place of moving it
  ATTRIBUTES(copies, arguments, recorded);

  Value* object() const { return operands[1]; }
  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override;
};

// How a custom rule takes one parameter.
struct RuleParameter {
  bool differentiable = false;
  bool written = false;
  bool mayBeBase = false;                       // of a larger object, which the rule can reach
  std::vector<llvm::StringRef> wholeTypes = {}; // the types that it can then be copied as
  ATTRIBUTES(differentiable, written, mayBeBase, wholeTypes);
  bool operator==(const RuleParameter&) const = default;
};

// A function of the user's that has its own rules. It writes to copies of its arguments, which are part of its result.
struct CustomRule final : Primitive {
  DECLARE_OP;
  llvm::StringRef function, pullback; // C++ for their addresses; there may be no pullback
  Function* pushforward = nullptr;    // takes the arguments and their tangents, and gives the result's
  std::vector<RuleParameter> parameters;
  bool repeatable = false; // it may run again
  std::int64_t stream = 0; // of the journal, from which a checkpointed step that runs again takes the result
  ATTRIBUTES(function, pullback, pushforward, parameters, repeatable, stream, arguments, resultType, recorded,
             castsDown, refusal);

  void declareEffects(Effects& e) const override;
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
  Function* referencedFunction() const override { return pushforward; }
};

// Runs a recorded primitive backward.
struct Transpose final : GeneratedOp {
  DECLARE_OP;
  OPERAND(0, Pointer, record);
  void declareEffects(Effects& e) const override;
};

} // namespace sgc
