#include "Ops/Primitive.h"

#include "Ops/Builder.h"
#include "Ops/Calls.h"

namespace sgc {

DEFINE_OP(LinearPrimitive, "primitive");
DEFINE_OP(Deliver, "deliver");
DEFINE_OP(CustomRule, "custom_rule");
DEFINE_OP(Transpose, "transpose_rule");

void Primitive::declareEffects(Effects& e) const {
  e.isOrdered();
  e.mayThrow = true;
}

bool Primitive::isWellFormed() const {
  return blocks.empty() && operands.size() == arguments.size() * (recorded ? 2 : 1) &&
         results.size() == (recorded ? 3 : 1);
}

void Primitive::reverse(Adjoints& d) {
  if (recorded) d.b.create<Transpose>(results.back());
}

// A shadow lacks integers and layouts. Data stands for its own shadow.
Value* Primitive::wholeTangent(Tangents& t, unsigned position) {
  Builder& b = t.b;
  b.block->ops.pop_back();
  Value *primal = operands[position], *shadow = t.shadowOf(primal);
  if (!shadow) shadow = primal;
  else if (t.mayPointToData(primal)) shadow = b.select(b.ne(shadow, b.zero(Scalar::Ptr)), shadow, primal);
  auto* whole = b.create<LinearPrimitive>({primal, shadow}, Type(Scalar::Ptr), LinearRule::WholeTangent);
  whole->arguments = {{.type = arguments[position].type}, {.bytes = arguments[position].bytes, .readOnly = true}};
  whole->resultType = arguments[position].type;
  b.block->append(this);
  return whole->result();
}

void LinearPrimitive::declareEffects(Effects& e) const {
  Primitive::declareEffects(e);
  e.isCollective = rule < LinearRule::Keep;
}

void LinearPrimitive::forward(Tangents& t) {
  Value* shadow = t.shadowOf(result());
  if (!shadow) return;
  Values tangents = operands;
  if (rule == LinearRule::WholeTangent) {
    // It is linear in the shadow, unless data stands in for that.
    Value *null = t.b.zero(Scalar::Ptr), *second = t.shadowOf(operands[1]) ? t.shadowOf(operands[1]) : null;
    Value* hasOne = t.b.both(t.b.ne(operands[0], operands[1]), t.b.ne(second, null));
    tangents[1] = t.b.select(hasOne, second, operands[0]);
  } else if (rule != LinearRule::BlankSums) {
    tangents[0] = wholeTangent(t, 0);
  }
  Op* tangent = t.b.createLike(this, tangents);
  if (rule == LinearRule::Sum) tangent->as<LinearPrimitive>()->rule = LinearRule::SumOfTangents;
  shadow->replacement = tangent->result();
}

void Deliver::declareEffects(Effects& e) const {
  Primitive::declareEffects(e);
  e.writesUnlisted = true;
}

void Deliver::forward(Tangents& t) {
  Value* tangent = t.b.createLike(this, {t.resultPlace(), wholeTangent(t, 1)})->result();
  if (Value* shadow = t.shadowOf(result())) shadow->replacement = tangent;
}

void CustomRule::declareEffects(Effects& e) const {
  Primitive::declareEffects(e);
  e.writesUnlisted = true;
}

void CustomRule::forward(Tangents& t) {
  Value* shadow = t.shadowOf(result());
  if (!shadow) return;
  if (!pushforward) {
    t.diagnostics.error(location, "jvp and hvp need a forward rule for this function, which has only "
                                  "SG_PULLBACK_OF; add an SG_PUSHFORWARD_OF rule");
    shadow->replacement = result();
    return;
  }
  Values withTangents = operands;
  for (const auto [position, parameter] : llvm::enumerate(parameters))
    if (parameter.differentiable) withTangents.push_back(wholeTangent(t, position));
  shadow->replacement = t.b.create<Call>(withTangents, Type(Scalar::Ptr), pushforward)->result();
}

void CustomRule::reverse(Adjoints& d) {
  if (recorded && pullback.empty())
    d.diagnostics.error(
        location,
        "hvp needs a reverse rule for this function, which has only SG_PUSHFORWARD_OF; add an SG_PULLBACK_OF rule");
  Primitive::reverse(d);
}

void Transpose::declareEffects(Effects& e) const {
  e.isOrdered();
  e.writesUnlisted = true;
}

} // namespace sgc
