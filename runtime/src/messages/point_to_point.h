// Sends, receives, and the waits for those.
#pragma once

#include "messages/exchange.h"

namespace shardgrad::detail {

class PointToPoint {
public:
  /// Makes the call. `step` differs between the steps of checkpointed loops.
  void run(Exchange& exchange, CallWords& call, std::size_t step);
  /// For the end of the forward sweep.
  void abandon_receives();

private:
  struct Receive {
    Exchange* exchange;
    MPI_Comm communicator;
    int source, tag;
    std::size_t step;
    std::shared_ptr<const Roster> members = {};
    Region region = {};
    MPI_Request request = MPI_REQUEST_NULL;
    std::optional<MPI_Status> status = {}; // once it is complete
    bool is_linked = false;
  };
  using Receives = std::list<Receive>;

  Receives::iterator post(Exchange& exchange, const CallWords& call, std::size_t count, std::size_t source,
                          std::size_t step);
  void link(Receives::iterator receive);
  void wait(Exchange& exchange, CallWords& call, std::size_t step);

  Receives posted_; // in order, until they are waited for
};

} // namespace shardgrad::detail
