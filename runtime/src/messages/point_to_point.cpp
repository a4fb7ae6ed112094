#include "messages/point_to_point.h"

#include <shardgrad/support/hash.h>

#include <algorithm>

namespace shardgrad::detail {
namespace {

std::uint64_t hash_values(const Exchange& exchange, Side side, const Region& region) {
  std::vector<double> reals;
  region.read(exchange.values(side), reals);
  Hash hash;
  hash.add(exchange.site.real_size);
  hash.add_bytes(reals.data(), reals.size() * sizeof(double));
  return hash.value();
}

// Every routine that sends starts with (buffer, count, datatype, destination, tag).
void depart(Exchange& exchange, const CallWords& call, MPI_Comm communicator) {
  if (call.at<int>(3) == MPI_PROC_NULL) return;
  exchange.extend([&] {
    const Region region = exchange.region(call.at<MPI_Datatype>(2), 0, call.at<int>(1));
    const Link link = exchange.post.ledger.open(*Roster::of(communicator), End::sender, call.at<int>(3),
                                                call.at<int>(4), hash_values(exchange, Side::sent, region));
    exchange.itinerary.load(Side::sent, region);
    exchange.itinerary.send(link);
  });
}

int pass_to_sender(Routine routine, const CallWords& call) {
  switch (routine) {
  case Routine::Send: return call.pass_to(MPI_Send);
  case Routine::Ssend: return call.pass_to(MPI_Ssend);
  case Routine::Bsend: return call.pass_to(MPI_Bsend);
  case Routine::Rsend: return call.pass_to(MPI_Rsend);
  case Routine::Isend: return call.pass_to(MPI_Isend);
  default: return call.pass_to(MPI_Issend);
  }
}

int pass_to_waiter(Routine routine, const CallWords& call) {
  switch (routine) {
  case Routine::Wait: return call.pass_to(MPI_Wait);
  case Routine::Test: return call.pass_to(MPI_Test);
  case Routine::Request_get_status: return call.pass_to(MPI_Request_get_status);
  case Routine::Waitall: return call.pass_to(MPI_Waitall);
  case Routine::Testall: return call.pass_to(MPI_Testall);
  case Routine::Waitany: return call.pass_to(MPI_Waitany);
  case Routine::Testany: return call.pass_to(MPI_Testany);
  case Routine::Waitsome: return call.pass_to(MPI_Waitsome);
  default: return call.pass_to(MPI_Testsome);
  }
}

// The last argument, with room of our own if the program ignores the statuses.
const MPI_Status* require_statuses(CallWords& call, std::vector<MPI_Status>& spare, std::size_t count) {
  const std::size_t last = call.words.size() - 1;
  if (const auto* given = call.at<MPI_Status*>(last); given != MPI_STATUS_IGNORE && given != MPI_STATUSES_IGNORE)
    return given;
  spare.resize(count + 1);
  call.set(last, spare.data());
  return spare.data();
}

} // namespace

void PointToPoint::run(Exchange& exchange, CallWords& call, std::size_t step) {
  using enum Routine;
  const Routine routine = exchange.site.routine;
  if (routine >= Wait) return wait(exchange, call, step);
  if (routine < Recv) {
    depart(exchange, call, call.at<MPI_Comm>(5));
    return exchange.require_success(pass_to_sender(routine, call));
  }
  // The positions of the receive's count and of its source. The datatype follows the first, and the rest the second.
  const auto [count, source] =
      routine == Sendrecv ? std::pair(6U, 8U) : std::pair(1U, routine == Sendrecv_replace ? 5U : 3U);
  if (routine >= Sendrecv) depart(exchange, call, call.at<MPI_Comm>(source + 2));
  const auto receive = post(exchange, call, count, source, step);
  if (routine == Irecv) {
    exchange.require_success(call.pass_to(MPI_Irecv));
    receive->request = *call.at<MPI_Request*>(6);
    // MPI may give all such receives one handle.
    if (receive->source == MPI_PROC_NULL) posted_.erase(receive);
    return;
  }
  std::vector<MPI_Status> spare;
  const MPI_Status* const status = require_statuses(call, spare, 1);
  exchange.require_success(routine == Recv       ? call.pass_to(MPI_Recv)
                           : routine == Sendrecv ? call.pass_to(MPI_Sendrecv)
                                                 : call.pass_to(MPI_Sendrecv_replace));
  receive->status = *status;
  if (receive->source != MPI_PROC_NULL) link(receive);
  posted_.erase(receive);
}

PointToPoint::Receives::iterator PointToPoint::post(Exchange& exchange, const CallWords& call, std::size_t count,
                                                    std::size_t source, std::size_t step) {
  Receive receive{&exchange, call.at<MPI_Comm>(source + 2), call.at<int>(source), call.at<int>(source + 1), step};
  if (receive.source != MPI_PROC_NULL)
    exchange.extend([&] {
      receive.members = Roster::of(receive.communicator);
      receive.region = exchange.region(call.at<MPI_Datatype>(count + 1), 0, call.at<int>(count));
    });
  return posted_.insert(posted_.end(), std::move(receive));
}

// Messages are counted in the order of their receives. An earlier one that could have had this message has had another.
void PointToPoint::link(Receives::iterator receive) {
  if (std::exchange(receive->is_linked, true)) return;
  for (int is_complete = receive->status ? 1 : 0; is_complete == 0;)
    MPI_Request_get_status(receive->request, &is_complete, &receive->status.emplace());
  const MPI_Status& status = *receive->status;
  int is_cancelled = 0;
  MPI_Test_cancelled(&status, &is_cancelled);
  if (is_cancelled != 0 || status.MPI_SOURCE < 0) return;
  for (auto earlier = posted_.begin(); earlier != receive; ++earlier)
    if (earlier->communicator == receive->communicator &&
        (earlier->source == MPI_ANY_SOURCE || earlier->source == status.MPI_SOURCE) &&
        (earlier->tag == MPI_ANY_TAG || earlier->tag == status.MPI_TAG))
      link(earlier);

  Exchange& exchange = *receive->exchange;
  exchange.extend([&] {
    MPI_Count bytes = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    receive->region.keep_first(static_cast<std::size_t>(bytes));
    exchange.itinerary.receive(exchange.post.ledger.open(*receive->members, End::receiver, status.MPI_SOURCE,
                                                         status.MPI_TAG,
                                                         hash_values(exchange, Side::received, receive->region)));
    exchange.itinerary.store(receive->region);
  });
  exchange.finish();
}

void PointToPoint::wait(Exchange& exchange, CallWords& call, std::size_t step) {
  using enum Routine;
  const Routine routine = exchange.site.routine;
  const bool only_asks = routine == Request_get_status, takes_one = routine == Wait || routine == Test || only_asks;
  MPI_Request asked = only_asks ? call.at<MPI_Request>(0) : MPI_REQUEST_NULL;
  const std::span requests(only_asks ? &asked : call.at<MPI_Request*>(takes_one ? 0 : 1),
                           takes_one ? 1 : static_cast<std::size_t>(std::max(call.at<int>(0), 0)));
  const std::vector before(requests.begin(), requests.end());
  std::vector<MPI_Status> spare;
  const MPI_Status* const statuses = require_statuses(call, spare, requests.size());
  exchange.require_success(pass_to_waiter(routine, call));
  if (only_asks && *call.at<int*>(1) != 0) asked = MPI_REQUEST_NULL; // The buffer may be used from here on.

  const auto status_of = [&](std::size_t k) {
    if (routine != Waitsome && routine != Testsome) return statuses[routine == Waitall || routine == Testall ? k : 0];
    const int* const indices = call.at<int*>(3);
    return statuses[std::find(indices, indices + *call.at<int*>(2), k) - indices];
  };
  std::vector<Receives::iterator> done;
  for (auto receive = posted_.begin(); receive != posted_.end(); ++receive) {
    const auto k = static_cast<std::size_t>(std::ranges::find(before, receive->request) - before.begin());
    if (k == before.size() || requests[k] != MPI_REQUEST_NULL) continue;
    receive->status = status_of(k);
    done.push_back(receive);
  }
  for (const auto receive : done) {
    link(receive);
    exchange.completed.push_back(receive->exchange);
    if (receive->step != step)
      exchange.post.note_fault(receive->exchange->site.where,
                               "a checkpoint falls between this receive and its wait; do both in one step of the loop");
    posted_.erase(receive);
  }
}

void PointToPoint::abandon_receives() {
  for (const Receive& receive : std::exchange(posted_, {}))
    receive.exchange->give_up("no wait that the tool can see completes it before the entry point returns");
}

} // namespace shardgrad::detail
