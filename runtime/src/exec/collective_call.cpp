#include "exec/session.h"
#include "support/process.h"
#include "transport/collectives.h"

#include <shardgrad/exec/collective_call.h>

#include <exception>

namespace shardgrad::detail {
namespace {

void meet_if_unconfirmed(Communicator& comm, Collective purpose) {
  if (!comm.calls().unconfirmed().empty()) meet(comm, purpose);
}

} // namespace

CollectiveCall::CollectiveCall(const char* name, bool is_collective) {
  if (!is_collective || in_body() || ranks() == 1) return;
  Session& current = session();
  const bool is_outermost = !current.comm().calls().is_open_on_this_thread();
  current.comm().calls().open(name);
  comm_ = &current.comm();
  compares_ = current.options().check;
  exceptions_at_start_ = std::uncaught_exceptions();
  // Python's modules share one context, so it is not enough that the context compared its own binary.
  if (compares_ && is_outermost) claim("the binary that holds it", binary_fingerprint());
}

CollectiveCall::~CollectiveCall() {
  if (comm_ == nullptr) return;
  try {
    if (std::uncaught_exceptions() > exceptions_at_start_) {
      comm_->settle();
      meet_if_unconfirmed(*comm_, Collective::give_up);
    }
  } catch (...) { // NOLINT(bugprone-empty-catch): the others throw this, and this rank is throwing already.
  }
  comm_->calls().close();
}

void CollectiveCall::claim(const char* argument, std::uint64_t fingerprint) {
  comm_->calls().claim(argument, fingerprint);
}

std::uint64_t CollectiveCall::digest() const { return comm_ ? comm_->calls().digest() : 0; }

void CollectiveCall::confirm() {
  if (comm_) meet_if_unconfirmed(*comm_, Collective::confirm);
}

void rethrow_on_all_ranks() {
  if (!in_body() && ranks() > 1 && session().comm().calls().is_open_on_this_thread())
    meet_if_unconfirmed(session().comm(), Collective::give_up);
  throw;
}

} // namespace shardgrad::detail
