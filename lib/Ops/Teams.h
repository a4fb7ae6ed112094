// OpenMP's constructs, as one thread of a team sees them. `open-teams` replaces them all with loops.
#pragma once

#include "Ops/Rules.h"

namespace sgc {

struct TeamOp : PassiveOp {
  void declareEffects(Effects& e) const override { e.isOrdered(); }
};

// One at which other threads may change what they share.
struct MeetingOp : TeamOp {
  void declareEffects(Effects& e) const final { e.isOrdered(), e.writesUnlisted = true; }
};

// Every thread runs the ops up to the matching `end_team`, which is in the same block.
struct BeginTeam final : MeetingOp {
  DECLARE_OP;
  OPERAND(0, Size, requested); // threads, or zero for the usual number
  OPERANDS(1, Pointer, shared);
};

struct EndTeam final : MeetingOp {
  DECLARE_OP;
};

// 1 where a region begins, and -1 where it ends.
inline int nestingOfTeams(const Op* op) { return op->is<BeginTeam>() ? 1 : op->is<EndTeam>() ? -1 : 0; }

struct Barrier final : MeetingOp {
  DECLARE_OP;
};

// One thread at a time runs the ops up to the matching `end_exclusive`.
struct BeginExclusive final : MeetingOp {
  DECLARE_OP;
  bool endsReduction = false; // of a shared loop, whose total does not depend on how many threads there are
  ATTRIBUTES(endsReduction);
};

struct EndExclusive final : MeetingOp {
  DECLARE_OP;
};

// Whether a piece of shared work falls to this thread, under a static schedule.
struct IsMine final : TeamOp {
  DECLARE_OP;
  OPERAND(0, Size, ordinal);
  OPERAND(1, Size, total);
  OPERAND(2, Size, chunk); // zero for one run of pieces for each thread
  bool isOfLoop = false;   // the pieces are the iterations of one loop, and not of a nest
  ATTRIBUTES(isOfLoop);
};

// As the function of this name, after "omp_".
NAMED_ENUM(Question, get_thread_num, get_num_threads, in_parallel);

struct AskTeam final : TeamOp {
  DECLARE_OP;
  Question question = {};
  ATTRIBUTES(question);
  std::optional<Values> expand(Builder& b) const override;
};

// The count of a parallel loop, which may have no more than so many threads.
struct LimitThreads final : PassiveOp {
  DECLARE_OP;
  OPERAND(0, Size, count);
  OPERAND(1, Size, most);
  std::optional<Values> expand(Builder& /*b*/) const override { return Values{count()}; }
};

// The next op was within a lock, so the loops around it must stay on one thread.
struct NeedsLock final : PassiveOp {
  DECLARE_OP;
  void declareEffects(Effects& e) const override { e.isOrdered(); }
  std::optional<Values> expand(Builder& /*b*/) const override { return Values(); }
};

// An addition to memory that other threads add to as well. It takes effect when its stage ends.
struct AddLater final : Op {
  DECLARE_OP;
  OPERAND(0, Pointer, address);
  OPERAND(1, Any, value);

  void declareEffects(Effects& e) const override { e.addsTo(address(), value()), e.isOrdered(); }
  void forward(Tangents& t) override;
  void reverse(Adjoints& d) override;
};

} // namespace sgc
