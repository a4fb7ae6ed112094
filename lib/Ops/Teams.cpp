#include "Ops/Teams.h"

#include "Ops/Builder.h"
#include "Ops/External.h"

namespace sgc {

DEFINE_OP(BeginTeam, "begin_team");
DEFINE_OP(EndTeam, "end_team");
DEFINE_OP(Barrier, "barrier");
DEFINE_OP(BeginExclusive, "begin_exclusive");
DEFINE_OP(EndExclusive, "end_exclusive");
DEFINE_OP(IsMine, "is_mine");
DEFINE_OP(AskTeam, "ask_team");
DEFINE_OP(LimitThreads, "limit_threads");
DEFINE_OP(NeedsLock, "needs_lock");
DEFINE_OP(AddLater, "add_later");

// Outside the teams in sight, only OpenMP knows.
std::optional<Values> AskTeam::expand(Builder& b) const {
  using enum RuntimeFunction;
  const RuntimeFunction function = question == Question::get_thread_num    ? number_of_thread
                                   : question == Question::get_num_threads ? size_of_team
                                                                           : is_in_team;
  return Values{b.cast(callRuntime(b, function)->result(), result()->type.scalar)};
}

void AddLater::forward(Tangents& t) {
  if (t.isNonZero(value()) && t.pointsToActive(address()))
    t.ifShadowed(address(), [&] { t.b.create<AddLater>({t.shadowOf(address()), t.of(value())}); });
}

void AddLater::reverse(Adjoints& d) {
  if (d.isActive(value()) && d.pointsToActive(address()))
    d.add(value(), d.b.create<Load>(d.shadowOf(address()), value()->type, d.mayPointToData(address()))->result());
}

} // namespace sgc
