#include "Ops/Messages.h"

#include "Ops/Builder.h"
#include "Ops/Primitive.h"

namespace sgc {

DEFINE_OP(TracksMessages, "tracks_messages");
DEFINE_OP(Message, "message");

namespace {

// Only the run can tell which reals a datatype picks, so a buffer is taken to reach to the end of its array.
MatrixRef allFrom(Value* buffer, Type type) {
  static Value zero{.type = Scalar::I64}, step{.type = Scalar::I64, .bits = 1}, one{.type = Scalar::U64, .bits = 1},
      many{.type = Scalar::U64, .bits = std::int64_t{1} << 36};
  return {buffer, &zero, &step, &one, &many, type};
}

bool isUnderBranch(const Op* op) {
  const Op* outer = op->parent->parent;
  if (!outer) return false;
  const If* branch = outer->as<If>();
  return (branch && !branch->condition()->definedBy<TracksMessages>()) || isUnderBranch(outer);
}

} // namespace

// All ranks are at the same call of a collective, unless a branch has parted them.
bool Message::mayReach(const Message& other) const {
  if (size != other.size || isCollective != other.isCollective) return false;
  if (isCollective) return this == &other || (routine == other.routine && isUnderBranch(this) && isUnderBranch(&other));
  return !sendTag || !other.receiveTag || sendTag == other.receiveTag;
}

void Message::declareEffects(Effects& e) const {
  e.isOrdered();
  e.mayThrow = e.writesUnlisted = e.varies = true;
  for (const auto [k, buffer] : llvm::enumerate(layers())) {
    if (buffer->isConstant()) continue;
    if (k % 2 == 0 || mayBeInPlace) e.reads(allFrom(buffer, realOfSize(size)));
    if (k % 2 == 1) e.addsTo(allFrom(buffer, realOfSize(size)));
  }
}

void Message::appendShadows(Derivatives& rules) {
  for (const Value* buffer : Values(operands))
    operands.push_back(rules.pointsToActive(buffer) ? rules.shadowOf(buffer) : rules.b.zero(Scalar::Ptr));
}

// Even with no derivative here, since another rank may be waiting for its answer.
void Message::reverse(Adjoints& d) {
  appendShadows(d);
  recorded = true;
  d.b.create<Transpose>(d.b.module.addResult(this, Scalar::Ptr, "message"));
}

bool Message::isWellFormed() const {
  return blocks.empty() && !routine.empty() && !layers().empty() && layers().size() % 2 == 0 &&
         results.size() == (recorded ? 1 : 0);
}

} // namespace sgc
